/* Stacks for CUDA threads, and switching between them. swapcontext makes a system call for each
 * switch, and a kernel may need a hundred million. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "emulator/cuda/include/kjudge/abi.h"

/* Twice the local memory that a GPU allows a thread. */
#define FIBRE_STACK_BYTES ((size_t)1 << 20)

typedef void *fibre; /* its stack pointer, while it is not running */

extern char *fibre_stacks;

bool fibre_start(void);

/* A fibre on stack number `index` that will begin in `entry`, which must not return. NULL, with
 * errno set, if the host has no room for its stack. */
fibre fibre_create(size_t index, void (*entry)(void));

void fibre_switch(fibre *from, fibre to);

static inline bool fibre_owns(const void *address)
{
    return (uintptr_t)address - (uintptr_t)fibre_stacks <
           FIBRE_STACK_BYTES * KJEMU_RESIDENT_THREADS;
}
