/* A compiler's command, and what its sandbox must show. */
#pragma once

#include "common/sources.h"
#include "sandbox/view.h"

/* The command line is `command`, the sources that are compiled by themselves, `-o` and the output,
 * and `libraries`. Starts as {0}. */
typedef struct {
    text_list command, libraries;
    source_list own_files; /* put beside the sources; their names start with a dot */
    sandbox_view view;
    text_list withheld; /* the vendor's operator libraries, which the kernel's runner cannot open */
} toolchain;

/* The vendors' forks of Clang may link with lld, which cannot be told to require a symbol, but
 * refuses to give a missing one a second name. */
#define TOOLCHAIN_LINK_FOR_CLANG "-Xlinker -Bsymbolic -Xlinker --defsym=kjudge_entry=run_kernel"

static inline void toolchain_free(toolchain *self)
{
    text_list_free(&self->command);
    text_list_free(&self->libraries);
    sources_free(&self->own_files);
    sandbox_view_free(&self->view);
    text_list_free(&self->withheld);
}
