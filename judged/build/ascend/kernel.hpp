// What CANN's build generates for a project's op_kernel source: its tiling data as a plain struct,
// and the macros that read it.
#pragma once

#include <kernel_operator.h>

#define BEGIN_TILING_DATA_DEF(type) struct type {
#define TILING_DATA_FIELD_DEF(type, name) type name;
#define TILING_DATA_FIELD_DEF_ARR(type, count, name) type name[count];
#define TILING_DATA_FIELD_DEF_STRUCT(type, name) type name;
#define END_TILING_DATA_DEF }
#define REGISTER_TILING_DATA_CLASS(operator_type, type)

template <class T> __aicore__ inline void kjudge_read_tiling(T &to, GM_ADDR from)
{
    constexpr uint32_t words = sizeof(T) / 4;
    for (uint32_t i = 0; i < words; i++)
        reinterpret_cast<uint32_t *>(&to)[i] = reinterpret_cast<__gm__ uint32_t *>(from)[i];
    for (uint32_t i = 4 * words; i < sizeof(T); i++)
        reinterpret_cast<uint8_t *>(&to)[i] = from[i];
}

#undef GET_TILING_DATA_WITH_STRUCT
#define GET_TILING_DATA_WITH_STRUCT(type, name, from)                                              \
    type name;                                                                                     \
    kjudge_read_tiling(name, from)
#undef GET_TILING_DATA
#define GET_TILING_DATA(name, from) GET_TILING_DATA_WITH_STRUCT(kjudge_tiling, name, from)
#undef REGISTER_TILING_DEFAULT
#define REGISTER_TILING_DEFAULT(type) using kjudge_tiling = type
// The entry's last parameter has this name in every template of CANN's.
#undef TILING_KEY_IS
#define TILING_KEY_IS(key) (reinterpret_cast<__gm__ uint64_t *>(tiling)[-1] == (key))
