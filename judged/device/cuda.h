/* NVIDIA's toolkit on this host. */
#pragma once

#include "judged/device/kind.h"

/* The folder that holds bin/nvcc, or NULL: $CUDA_HOME or $CUDA_PATH if set, else where PATH finds
 * nvcc, else /usr/local/cuda. */
const char *cuda_toolkit(void);

/* nvcc for an architecture such as "sm_90". Fails, saying what to install, if there is none. */
bool cuda_toolchain(const char *architecture, toolchain *tools, errmsg *error);

/* Fails, with the fix, if what the toolkit builds cannot run under that card's driver. */
bool cuda_suits_driver(const card_facts *card, errmsg *error);
