/* The system calls that a payload may make. */
#pragma once

#include "common/errmsg.h"
#include "sandbox/init_protocol.h"
#include "sandbox/spec.h"

/* Compiled on first use. NULL on failure. */
const init_filter *filter_program(const sandbox_spec *spec, errmsg *error);
