/* The card that the emulator stands for. `compile` defines KJEMU_CARD_ and the name of --arch. */
#pragma once

namespace kjemu
{
#if defined(KJEMU_CARD_sm_80)
#define KJEMU_CUDA_ARCH 800
inline constexpr kjemu_card card = {"sm_80", 80, 32, 48 << 10, 163 << 10, true};
#elif defined(KJEMU_CARD_maca)
#define KJEMU_CUDA_ARCH 800
#define __MACACC__ 1
#define __MACA_ARCH__ 1000
inline constexpr kjemu_card card = {"maca", 80, 64, 64 << 10, 64 << 10, false};
#else
#define KJEMU_CUDA_ARCH 900
#define __CUDA_ARCH_FEAT_SM90_ALL 1
inline constexpr kjemu_card card = {"sm_90", 90, 32, 48 << 10, 227 << 10, true};
#endif
} // namespace kjemu

#define __CUDA_ARCH_LIST__ KJEMU_CUDA_ARCH
#ifndef KJEMU_HOST_PASS
#define __CUDA_ARCH__ KJEMU_CUDA_ARCH
#endif
