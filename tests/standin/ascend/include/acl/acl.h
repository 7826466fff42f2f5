// As much of ACL as a project's generated launcher uses.
#pragma once

#include <cstddef>
#include <cstdint>

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST };
enum aclrtMemcpyKind { ACL_MEMCPY_HOST_TO_DEVICE = 1 };
enum aclrtDevAttr {
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
    ACL_DEV_ATTR_L2_CACHE_SIZE = 302,
};

extern "C" {
int aclrtGetDeviceInfo(uint32_t card, aclrtDevAttr which, int64_t *value);
int aclrtMalloc(void **block, size_t bytes, aclrtMemMallocPolicy policy);
int aclrtFree(void *block);
int aclrtMemcpy(void *to, size_t room, const void *from, size_t bytes, aclrtMemcpyKind kind);
}
