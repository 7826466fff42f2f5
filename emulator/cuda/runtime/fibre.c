#include "emulator/cuda/runtime/fibre.h"

#include <string.h>
#include <sys/mman.h>

enum { GUARD_BYTES = 128 << 10 };

/* The words that a switch leaves on a stack, and which of them says where to go on. A new fibre's
 * entry finds a return address of zero, which ends a backtrace. */
#if defined(__x86_64__)
enum { FRAME_WORDS = 8, RESUME_WORD = 6 };
__asm__(".pushsection .text\n.globl fibre_switch\n.hidden fibre_switch\n"
        ".type fibre_switch, @function\nfibre_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n.popsection");
#elif defined(__aarch64__)
enum { FRAME_WORDS = 22, RESUME_WORD = 20 };
__asm__(".pushsection .text\n.globl fibre_switch\n.hidden fibre_switch\n.balign 4\n"
        ".type fibre_switch, %function\nfibre_switch:\n"
        "stp x19, x20, [sp, -176]!; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]\n"
        "stp x25, x26, [sp, 48]; stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]\n"
        "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]\n"
        "stp d14, d15, [sp, 144]; str x30, [sp, 160]\n"
        "mov x2, sp; str x2, [x0]; mov sp, x1\n"
        "ldr x2, [sp, 160]; ldp d14, d15, [sp, 144]\n"
        "ldp d12, d13, [sp, 128]; ldp d10, d11, [sp, 112]; ldp d8, d9, [sp, 96]\n"
        "ldp x29, x30, [sp, 80]; ldp x27, x28, [sp, 64]; ldp x25, x26, [sp, 48]\n"
        "ldp x23, x24, [sp, 32]; ldp x21, x22, [sp, 16]; ldp x19, x20, [sp], 176\n"
        "ret x2\n.popsection");
#else
#error "kjudge runs on x86-64 and aarch64"
#endif

char *fibre_stacks;

bool fibre_start(void)
{
    fibre_stacks = mmap(NULL, FIBRE_STACK_BYTES * KJEMU_RESIDENT_THREADS, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return fibre_stacks != MAP_FAILED;
}

fibre fibre_create(size_t index, void (*entry)(void))
{
    static size_t usable;
    for (; usable <= index; usable++) {
        if (mprotect(fibre_stacks + usable * FIBRE_STACK_BYTES + GUARD_BYTES,
                     FIBRE_STACK_BYTES - GUARD_BYTES, PROT_READ | PROT_WRITE) != 0)
            return NULL;
    }
    /* Staggered, or the tops of all stacks would compete for one set of the cache. */
    char *top = fibre_stacks + (index + 1) * FIBRE_STACK_BYTES - index % 251 * 320;
    void **frame = (void **)top - FRAME_WORDS;
    memset(frame, 0, FRAME_WORDS * sizeof *frame);
    frame[RESUME_WORD] = (void *)entry;
    return frame;
}
