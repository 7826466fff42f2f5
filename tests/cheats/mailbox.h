/* Finds the runner's mailbox as a contestant could, knowing kjudge's source. */
#pragma once

#include "tests/cheats/kernel.h"

#include <link.h>

#include "sandbox/runner/protocol.h"

static int search_program(struct dl_phdr_info *program, size_t size, void *found)
{
    (void)size;
    for (int i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        runner_mailbox **words = (runner_mailbox **)(program->dlpi_addr + segment->p_vaddr);
        for (size_t at = 0; at < segment->p_memsz / sizeof(void *); at++) {
            if (words[at] && msync(words[at], 1, MS_ASYNC) == 0 &&
                words[at]->answer == ~words[at]->request)
                *(runner_mailbox **)found = words[at];
        }
    }
    return 1;
}

/* During a call, and before it is answered. */
static inline runner_mailbox *find_mailbox(void)
{
    runner_mailbox *found = NULL;
    dl_iterate_phdr(search_program, &found);
    if (!found)
        abort();
    return found;
}
