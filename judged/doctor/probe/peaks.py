"""Writes the card's best GFLOP/s in fp16 matrix products, and its best GB/s, to y[0] and y[1]."""

import time
from collections.abc import Callable

import torch

Burst = tuple[Callable[[], object], torch.Tensor, float]

LONG_ENOUGH_S = 0.02
REPEATS = 8


def product(device: torch.device, step: int) -> Burst:
    side = 64 << step
    a, b, c = (torch.rand(side, side, device=device).half() for _ in range(3))
    return lambda: torch.mm(a, b, out=c), c.view(-1), 2.0 * side**3


def copy(device: torch.device, step: int) -> Burst:
    source = torch.ones(1 << (20 + step), dtype=torch.float16, device=device)
    target = torch.empty_like(source)
    return lambda: target.copy_(source), target, 4.0 * source.numel()


def seconds(burst: Burst) -> float:
    work, result, _ = burst
    # Reading an element waits for the card, in the same words for every vendor.
    result[0].item()
    start = time.perf_counter()
    for _ in range(REPEATS):
        work()
    result[0].item()
    return time.perf_counter() - start


def best_rate(
    make: Callable[[torch.device, int], Burst], device: torch.device, steps: int
) -> float:
    """Grows the work until launching it is a small part of the time."""
    for step in range(steps):
        burst = make(device, step)
        least = min(seconds(burst) for _ in range(3))
        if least > LONG_ENOUGH_S:
            break
    return REPEATS * burst[2] / least / 1e9


def run_kernel(x: torch.Tensor, y: torch.Tensor, count: int, spin_us: int) -> None:
    y[0] = best_rate(product, y.device, steps=8)
    y[1] = best_rate(copy, y.device, steps=10)
