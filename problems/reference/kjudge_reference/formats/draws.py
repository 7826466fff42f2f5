"""The inputs that a SOL-ExecBench or FlashInfer-Bench workload calls "random"."""

import math
import re
from collections.abc import Callable

import torch

# SOL-ExecBench chooses a real tensor's distribution by its name, so that a variance is positive
# and a product stays in range. Each of these shapes a normal one.
_BY_NAME: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    r"(x|text|aspect_ratio|drop|attention)_mask": lambda t: (t > 0).float(),
    r"(rope_)?cos|cos_cached": torch.cos,
    r"(rope_)?sin|sin_cached": torch.sin,
    r"(.*_)?(rstd|std|var|variance)\d*": lambda t: t.abs() + 0.1,
    r"A_cumsum": lambda t: t.uniform_(-0.1, 0).cumsum(-1),
    r"A_log": lambda t: t.uniform_(-5, -1),
    r"A": lambda t: t.uniform_(-1, -0.001),
    r"g": lambda t: t.uniform_(-5, 0),
    r"(attn|attention|routing)_weights": lambda t: t.softmax(-1),
    r"(weight|.*_(weights?|projs?|weight_matrix))\d*": lambda t: (
        t / math.sqrt(t.shape[-1]) if t.dim() > 1 else t
    ),
}


def _shaped(name: str, normal: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    is_square = normal.dim() > 1 and normal.shape[-1] == normal.shape[-2]
    if is_square and name in ("attention_mask", "causal_mask"):
        return normal.fill_(torch.finfo(dtype).min).triu(1)
    shapers = (shaper for pattern, shaper in _BY_NAME.items() if re.fullmatch(pattern, name))
    return next(shapers, lambda t: t)(normal)


def draw(name: str, shape: list[int], dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """An empty `name` takes no distribution from it."""
    if "float4" in str(dtype):
        pairs = [*shape[:-1], shape[-1] // 2]
        return torch.randint(256, pairs, dtype=torch.uint8, device=device).view(dtype)
    if dtype == torch.bool:
        return torch.randint(2, shape, dtype=dtype, device=device)
    if not dtype.is_floating_point:
        most = 128 if dtype.itemsize == 1 else 1024
        return torch.randint(-most * dtype.is_signed, most, shape, dtype=dtype, device=device)
    normal = torch.randn(shape, device=device)
    return (normal.clamp_(-2, 2) if dtype.itemsize == 1 else _shaped(name, normal, dtype)).to(dtype)
