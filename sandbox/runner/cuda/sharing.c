#include "sandbox/runner/cuda/sharing.h"

CUDA_SHARING_FUNCTIONS(BACKEND_FUNCTION)

static CUmemAllocationProp shareable = {
    .type = CU_MEM_ALLOCATION_TYPE_PINNED,
    .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
    .location.type = CU_MEM_LOCATION_TYPE_DEVICE,
};

void cuda_open_sharing(CUdevice card)
{
    cuda_bind((backend_symbol[]){CUDA_SHARING_FUNCTIONS(BACKEND_SYMBOL){0}});
    shareable.location.id = card;
}

static size_t in_whole_pages(uint64_t bytes)
{
    size_t page = 0;
    DRIVER(cuMemGetAllocationGranularity, &page, &shareable, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    return bytes ? (bytes + page - 1) / page * page : page;
}

/* Releases the handle, so that the mapping is this process's only hold on the memory. */
static void *map(CUmemGenericAllocationHandle handle, size_t size)
{
    CUdeviceptr block = 0;
    CUmemAccessDesc access = {shareable.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    DRIVER(cuMemAddressReserve, &block, size, 0, 0, 0);
    DRIVER(cuMemMap, block, size, 0, handle, 0);
    DRIVER(cuMemSetAccess, block, size, &access, 1);
    DRIVER(cuMemRelease, handle);
    return (void *)block;
}

void *cuda_share(uint64_t bytes, int *fd)
{
    CUdevice card = shareable.location.id;
    if (!cuda_attribute(card, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) ||
        !cuda_attribute(card, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED))
        return NULL;
    size_t size = in_whole_pages(bytes);
    CUmemGenericAllocationHandle handle = 0;
    CUresult status = cuMemCreate(&handle, size, &shareable, 0);
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        cuda_check(status, "cuMemCreate");
    if (status != 0)
        return NULL;
    if (cuMemExportToShareableHandle(fd, handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0) == 0)
        return map(handle, size);
    DRIVER(cuMemRelease, handle);
    return NULL;
}

void *cuda_import(int fd, uint64_t bytes)
{
    CUmemGenericAllocationHandle handle = 0;
    DRIVER(cuMemImportFromShareableHandle, &handle, (void *)(intptr_t)fd,
           CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    return map(handle, in_whole_pages(bytes));
}

void cuda_unshare(void *block, uint64_t bytes)
{
    size_t size = in_whole_pages(bytes);
    DRIVER(cuMemUnmap, (CUdeviceptr)block, size);
    DRIVER(cuMemAddressFree, (CUdeviceptr)block, size);
}

bool cuda_pin(void *pages, size_t bytes, bool is_read_only)
{
    return cuMemHostRegister_v2(pages, bytes, is_read_only ? CU_MEMHOSTREGISTER_READ_ONLY : 0) == 0;
}

void cuda_unpin(void *pages)
{
    DRIVER(cuMemHostUnregister, pages);
}
