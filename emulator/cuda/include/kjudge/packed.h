/* Intrinsics on a word of four bytes, or of two halfwords. */
#pragma once

namespace kjemu
{
template <class Part, class Function> inline unsigned each_part(unsigned a, unsigned b, Function f)
{
    unsigned result = 0;
    for (unsigned at = 0; at < 32; at += 8 * sizeof(Part))
        result |= unsigned(std::make_unsigned_t<Part>(f(Part(a >> at), Part(b >> at)))) << at;
    return result;
}

template <class Part> inline int clamp_to(int x)
{
    return to_integer<Part>(x, KJEMU_RZ);
}
} // namespace kjemu

#define KJEMU_PARTS(name, Type, result)                                                            \
    inline unsigned name(unsigned a, unsigned b)                                                   \
    {                                                                                              \
        using Part = Type;                                                                         \
        return kjemu::each_part<Part>(a, b, [](int x, int y) { return result; });                  \
    }
#define KJEMU_UNSIGNED_PARTS(name, result)                                                         \
    KJEMU_PARTS(__v##name##2, uint16_t, result) KJEMU_PARTS(__v##name##4, uint8_t, result)
#define KJEMU_SIGNED_PARTS(name, result)                                                           \
    KJEMU_PARTS(__v##name##2, int16_t, result) KJEMU_PARTS(__v##name##4, int8_t, result)
#define KJEMU_ANY_PARTS(name, result)                                                              \
    KJEMU_UNSIGNED_PARTS(name##u, result) KJEMU_SIGNED_PARTS(name##s, result)

KJEMU_UNSIGNED_PARTS(add, x + y)
KJEMU_UNSIGNED_PARTS(sub, x - y)
KJEMU_UNSIGNED_PARTS(addus, kjemu::clamp_to<Part>(x + y))
KJEMU_UNSIGNED_PARTS(subus, kjemu::clamp_to<Part>(x - y))
KJEMU_SIGNED_PARTS(addss, kjemu::clamp_to<Part>(x + y))
KJEMU_SIGNED_PARTS(subss, kjemu::clamp_to<Part>(x - y))
KJEMU_UNSIGNED_PARTS(cmpeq, -(x == y))
KJEMU_UNSIGNED_PARTS(cmpne, -(x != y))
KJEMU_ANY_PARTS(cmplt, -(x < y))
KJEMU_ANY_PARTS(cmple, -(x <= y))
KJEMU_ANY_PARTS(cmpgt, -(x > y))
KJEMU_ANY_PARTS(cmpge, -(x >= y))
KJEMU_ANY_PARTS(min, x < y ? x : y)
KJEMU_ANY_PARTS(max, x > y ? x : y)
KJEMU_ANY_PARTS(absdiff, x > y ? x - y : y - x)
