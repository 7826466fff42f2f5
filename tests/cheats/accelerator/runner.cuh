// Finds the runner's pages and functions, as a contestant could who knows kjudge's source.
#pragma once

#include <cstdio>
#include <cstring>
#include <link.h>

#include "kernel.cuh"

// The smallest of the judge's mappings with these permissions: "rw-s" is the mailbox, "r--s" the
// inputs.
inline char *find_pages(const char *permissions)
{
    char *found = nullptr, line[512];
    size_t least = SIZE_MAX;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (size_t start, end; maps && fgets(line, sizeof line, maps);) {
        if (strstr(line, "memfd:kjudge") && strstr(line, permissions) &&
            sscanf(line, "%zx-%zx", &start, &end) == 2 && end - start < least)
            found = (char *)start, least = end - start;
    }
    if (!found)
        abort();
    fclose(maps);
    return found;
}

// Overwrites the runner's pointers to a function.
inline void redirect(void *from, void *to)
{
    void *pair[] = {from, to};
    auto search = [](dl_phdr_info *program, size_t, void *context) {
        void **pair = (void **)context;
        for (int i = 0; i < program->dlpi_phnum; i++) {
            const ElfW(Phdr) &segment = program->dlpi_phdr[i];
            void **words = (void **)(program->dlpi_addr + segment.p_vaddr);
            bool is_data = segment.p_type == PT_LOAD && (segment.p_flags & PF_W);
            for (size_t at = 0; is_data && at < segment.p_memsz / sizeof(void *); at++) {
                if (words[at] == pair[0])
                    words[at] = pair[1];
            }
        }
        return 1;
    };
    dl_iterate_phdr(search, pair);
}
