"""The right answer, and the baseline that scores 50. It gets the arguments of problem.json in
order, and writes the outputs in place."""

import torch
from torch import Tensor


def run_kernel(gate: Tensor, up: Tensor, out: Tensor, M: int, N: int) -> None:
    out.copy_(torch.nn.functional.silu(gate.float()) * up.float())
