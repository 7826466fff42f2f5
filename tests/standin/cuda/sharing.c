/* The stand-in card's virtual memory management: an allocation is a memfd. As on a card, sizes are
 * whole pages, a mapping cannot be touched until it is given access, and it outlives its handle. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/runner/cuda/api.h"
#include "tests/standin/card.h"

#define X(name, value) name = (value),
enum { CUDA_CONSTANTS(X) INVALID_VALUE = 1, PAGE_BYTES = 1 << 16 };
#undef X

#define X(name, ...) int name(__VA_ARGS__);
CUDA_SHARING_FUNCTIONS(X)
#undef X

typedef struct {
    int fd;
    bool is_own; /* the memory is charged to the process that made it */
} allocation;

static int make_handle(CUmemGenericAllocationHandle *handle, int fd, bool is_own)
{
    if (fd < 0)
        return INVALID_VALUE;
    allocation *made = malloc(sizeof *made);
    *made = (allocation){fd, is_own};
    *handle = (uintptr_t)made;
    return 0;
}

int cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *kind,
                                  CUmemAllocationGranularity_flags which)
{
    (void)kind, (void)which;
    *bytes = PAGE_BYTES;
    return 0;
}

int cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes, const CUmemAllocationProp *kind,
                unsigned long long flags)
{
    STANDIN_MAY_FAIL();
    if (flags || !bytes || bytes % PAGE_BYTES || kind->type != CU_MEM_ALLOCATION_TYPE_PINNED ||
        kind->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
        kind->requestedHandleTypes != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
        return INVALID_VALUE;
    if (!standin_adopt(handle, bytes, true))
        return CUDA_ERROR_OUT_OF_MEMORY;
    standin_disown(handle);
    int fd = memfd_create("card", MFD_CLOEXEC);
    return ftruncate(fd, (off_t)bytes) < 0 ? CUDA_ERROR_OUT_OF_MEMORY
                                           : make_handle(handle, fd, true);
}

int cuMemRelease(CUmemGenericAllocationHandle handle)
{
    close(((allocation *)handle)->fd);
    free((allocation *)handle);
    return 0;
}

int cuMemExportToShareableHandle(void *fd, CUmemGenericAllocationHandle handle,
                                 CUmemAllocationHandleType type, unsigned long long flags)
{
    STANDIN_MAY_FAIL();
    *(int *)fd = fcntl(((allocation *)handle)->fd, F_DUPFD_CLOEXEC, 0);
    return flags || type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR ? INVALID_VALUE : 0;
}

int cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *fd,
                                   CUmemAllocationHandleType type)
{
    STANDIN_MAY_FAIL();
    if (type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
        return INVALID_VALUE;
    return make_handle(handle, fcntl((int)(intptr_t)fd, F_DUPFD_CLOEXEC, 0), false);
}

int cuMemAddressReserve(CUdeviceptr *block, size_t bytes, size_t alignment, CUdeviceptr wanted,
                        unsigned long long flags)
{
    if (bytes % PAGE_BYTES || alignment || wanted || flags)
        return INVALID_VALUE;
    void *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *block = (CUdeviceptr)start;
    return start == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : 0;
}

int cuMemAddressFree(CUdeviceptr block, size_t bytes)
{
    return standin_owns((void *)block, 1) || munmap((void *)block, bytes) < 0 ? INVALID_VALUE : 0;
}

int cuMemMap(CUdeviceptr block, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
             unsigned long long flags)
{
    const allocation *memory = (allocation *)handle;
    struct stat status;
    if (offset || flags || fstat(memory->fd, &status) < 0 || (size_t)status.st_size != bytes ||
        mmap((void *)block, bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, memory->fd, 0) == MAP_FAILED)
        return INVALID_VALUE;
    return standin_adopt((void *)block, bytes, memory->is_own) ? 0 : CUDA_ERROR_OUT_OF_MEMORY;
}

int cuMemUnmap(CUdeviceptr block, size_t bytes)
{
    const int placeholder = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    return standin_owns((void *)block, bytes) && standin_disown((void *)block) &&
                   mmap((void *)block, bytes, PROT_NONE, placeholder, -1, 0) != MAP_FAILED
               ? 0
               : INVALID_VALUE;
}

int cuMemSetAccess(CUdeviceptr block, size_t bytes, const CUmemAccessDesc *access, size_t count)
{
    return count == 1 && access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE &&
                   standin_owns((void *)block, bytes) &&
                   mprotect((void *)block, bytes, PROT_READ | PROT_WRITE) == 0
               ? 0
               : INVALID_VALUE;
}

int cuMemHostRegister_v2(void *pages, size_t bytes, unsigned flags)
{
    STANDIN_MAY_FAIL();
    return standin_pin_pages(pages, bytes, flags & CU_MEMHOSTREGISTER_READ_ONLY) ? 0
                                                                                 : INVALID_VALUE;
}

int cuMemHostUnregister(void *pages)
{
    return pages ? 0 : INVALID_VALUE;
}
