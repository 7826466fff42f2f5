/* What a translated asm statement calls. The runtime interprets its text. */
#pragma once

namespace kjemu
{
struct ptx_input {
    uint64_t bits;

    template <class T> ptx_input(T value)
    {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
            bits = uint64_t(value);
        else
            bits = widen(value);
    }
    void finish(uint64_t) const {}
};

template <class T> struct ptx_result {
    uint64_t bits;
    T &place;

    void finish(uint64_t result) const
    {
        std::remove_cv_t<T> value;
        __builtin_memcpy(static_cast<void *>(&value), &result, sizeof value);
        place = value;
    }
};

/* If no instruction writes it, it becomes NaN: on a GPU, its old value is lost too. */
template <class T> inline ptx_result<T> ptx_output(T &place)
{
    return {~uint64_t(0), place};
}

template <class T> inline ptx_result<T> ptx_update(T &place)
{
    return {ptx_input(place).bits, place};
}

template <class... Operand>
inline __attribute__((always_inline)) void ptx(const char *code, Operand... operand)
{
    uint64_t values[] = {operand.bits..., 0}, *next = values;
    kjemu_ptx(code, values, sizeof...(operand));
    (operand.finish(*next++), ...);
}
} // namespace kjemu
