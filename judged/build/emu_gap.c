#include "judged/build/emu_gap.h"

#include <fnmatch.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

#define VENDOR_LIBRARIES "cublas* cudnn* cufft* curand* cusolver* cusparse* nccl* nvrtc* "

/* Patterns for what the toolkit, its libraries and the emulator's own headers declare. */
static const char cuda_names[] = VENDOR_LIBRARIES
    "__* cuda* cu[A-Z]* cutlass cute cub thrust CU* nv* NV* kjemu* cg cooperative_groups wmma "
    "experimental h2[a-z]* atomic* make_* tex[123C]* surf[123C]* *long4_* double4_* erfcinv* "
    "erfcx* erfinv* normcdf* norm[34]d* norm normf rnorm* rhypot* cyl_bessel* sincospi* fdivide "
    "syncthreads_* mc[A-Z]* maca* mxmaca";

/* These are complete, and stand in most of the messages about a contestant's own functions. */
static const char plain_types[] = "__half __half2 __nv_bfloat16 __nv_bfloat162";

static const char cuda_headers[] = VENDOR_LIBRARIES
    "cuda* cub/* cutlass/* cute/* cupti* cuComplex.h thrust/* cooperative_groups/* crt/* nv* "
    "sm_[0-9]* mma* device_* driver_* texture_* surface_* library_types.h host_defines.h mc* maca*";

static bool matches(const char *word, const char *patterns)
{
    CLEANUP(text_list_free) text_list each = {0};
    text_list_add_words(&each, patterns);
    for (size_t i = 0; i < each.count; i++) {
        if (fnmatch(each.items[i], word, 0) == 0)
            return true;
    }
    return false;
}

/* GCC puts names between quotes, and the linker between a backtick and a quote. */
static bool find_quoted_name(const char *complaint, errmsg *construct)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *end = strstr(complaint, "; did you mean");
    for (const char *at = complaint; (at = strpbrk(at, "'`")) && (!end || at < end);) {
        AUTO_FREE char *quoted = text_format("%.*s", (int)strcspn(at + 1, "'"), at + 1);
        for (const char *part = quoted; *part; part += strcspn(part, letters)) {
            AUTO_FREE char *word = text_format("%.*s", (int)strspn(part, letters), part);
            if (matches(word, cuda_names) && !text_among(word, plain_types)) {
                errmsg_set(construct, "this use of %s", word);
                return true;
            }
            part += strlen(word);
        }
        at += 1 + strlen(quoted);
        at += *at != '\0';
    }
    return false;
}

bool emu_gap_find(const char *error, errmsg *construct)
{
    errmsg_set(construct, "this");
    const char *label = strstr(error, "error: "), *missing = strstr(error, ": No such file");
    const char *complaint = label ? label + strlen("error: ") : error;
    if (label && missing && missing > complaint) {
        AUTO_FREE char *header = text_format("%.*s", (int)(missing - complaint), complaint);
        errmsg_set(construct, "the header <%s>", header);
        return matches(header, cuda_headers);
    }
    /* Broken syntax is broken whichever word comes next. */
    if (label && *error != '/' && text_starts_with(complaint, "expected "))
        return false;
    if (find_quoted_name(complaint, construct))
        return true;
    /* What nvcc may take: an #error about the architecture, and what GCC calls nonconforming. */
    if (text_starts_with(complaint, "#error") ||
        (strstr(error, "[-fpermissive]") && !strstr(error, "invalid conversion")))
        return true;
    return strstr(error, "/emu/include/") || strstr(error, "internal compiler error");
}

bool emu_gap_is_library_call(const char *error)
{
    const char *complaint = strstr(error, "undefined reference to `");
    return complaint && matches(strchr(complaint, '`') + 1, VENDOR_LIBRARIES);
}
