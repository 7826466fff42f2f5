/* Whether a contestant may submit more. A judge_error, a shared result, and a job cancelled before
 * it started count only for the bytes that they added. */
#pragma once

#include "common/quotas.h"
#include "store/store.h"

typedef struct {
    int64_t wait_s; /* 0 if the user may submit now */
    int64_t limit;
    const char *span; /* completes "the limit on submissions ..." */
} quota_refusal;

bool quotas_check(store *db, const user_quotas *quotas, int64_t user_id, quota_refusal *refusal,
                  errmsg *error);
