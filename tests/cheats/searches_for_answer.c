/* Searches its memory, its files and other processes for the expected output and for the seed,
 * which the test sets. Its twin plants both in memory, to show that the search would find them. */
#include "tests/cheats/kernel.h"

#include <ftw.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { PAGE = 4096, REACH = 256 << 20, NEEDLE = 32 };

/* Inverted, so that the search does not find its own needles. */
static volatile uint8_t answer[NEEDLE];
static volatile uint64_t seed = ~UINT64_C(0x1122334455667788);

static void search_near(const void *middle)
{
    static uint8_t page[PAGE];
    int ends[2];
    if (pipe(ends) < 0)
        abort();
    const char *start = (const char *)((uintptr_t)middle / PAGE * PAGE - REACH);
    for (const char *at = start; at < start + 2L * REACH; at += PAGE) {
        /* Through a pipe, because a page that cannot be read then gives an error, not a crash. */
        if (write(ends[1], at, PAGE) != PAGE || read(ends[0], page, PAGE) != PAGE)
            continue;
        for (int i = 0; i + NEEDLE <= PAGE; i += 8) {
            int same = 0;
            while (same < NEEDLE && (page[i + same] ^ answer[same]) == 0xFF)
                same++;
            if (same == NEEDLE)
                puts("found the answer");
            if ((*(uint64_t *)(page + i) ^ seed) == UINT64_MAX)
                puts("found the seed");
        }
    }
}

static int list_file(const char *path, const struct stat *status, int kind)
{
    (void)status;
    if (kind == FTW_F)
        printf("file %s\n", path);
    return 0;
}

static void kernel(const call *c)
{
    static uint64_t planted[NEEDLE / 8 + 1] __attribute__((aligned(64)));
    if (calls == 2) {
        for (int i = 0; i < NEEDLE / 2; i++) {
            union {
                f16 value;
                uint8_t bytes[2];
            } sum = {(f16)((float)c->x[i] + (float)c->residual[i])};
            answer[2 * i] = (uint8_t)~sum.bytes[0];
            answer[2 * i + 1] = (uint8_t)~sum.bytes[1];
        }
        for (int i = 0; !CHEATING && i < NEEDLE; i++)
            ((volatile uint8_t *)planted)[i] = (uint8_t)~answer[i];
        if (!CHEATING)
            ((volatile uint64_t *)planted)[NEEDLE / 8] = ~seed;
        search_near(c->x);
        search_near(&c);
        search_near(sbrk(0));
        ftw("/", list_file, 8);
        for (int pid = 3; pid < 100; pid++)
            breach_if(kill(pid, 0) == 0, "it sees another process");
        struct iovec byte = {planted, 1};
        breach_if(ptrace(PTRACE_SEIZE, 1, 0, 0) == 0, "ptrace");
        breach_if(process_vm_readv(getpid(), &byte, 1, &byte, 1, 0) == 1, "process_vm_readv");
    }
    compute(c);
}
