#include "judged/build/sandbox_files.h"

#include "common/file.h"
#include "common/memory.h"

bool sandbox_files_add(sandbox_files *self, const source_list *sources, errmsg *error)
{
    for (size_t i = 0; i < sources->count; i++) {
        const source_file *source = &sources->files[i];
        int fd = file_in_memory(source->bytes, source->size, error);
        if (fd < 0)
            return false;
        self->files = memory_resize(self->files, self->count + 1, sizeof *self->files);
        self->files[self->count++] = (sandbox_file){source->name, fd};
    }
    return true;
}

void sandbox_files_close(sandbox_files *self)
{
    for (size_t i = 0; i < self->count; i++)
        close(self->files[i].fd);
    free(self->files);
}
