/* Loading NVIDIA's driver, and failing in its words. */
#pragma once

#include "sandbox/runner/backend.h"
#include "sandbox/runner/cuda/api.h"

enum { CUDA_CONSTANTS(BACKEND_CONSTANT) };

void cuda_bind(const backend_symbol *symbols);
void cuda_check(CUresult status, const char *function);
int cuda_attribute(CUdevice card, int which);

#define DRIVER(function, ...) cuda_check(function(__VA_ARGS__), #function)
