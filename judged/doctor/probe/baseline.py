import torch


def run_kernel(x: torch.Tensor, y: torch.Tensor, count: int, spin_us: int) -> None:
    torch.add(x, 0, out=y)
