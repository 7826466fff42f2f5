"""The cards that `emu` can stand for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Card:
    arch: str
    name: str
    capability: tuple[int, int]  # of another vendor's card: the nearest of NVIDIA's
    multiprocessors: int
    warp_size: int
    shared_bytes: int  # for one block
    memory_bytes: int
    cache_bytes: int
    torch_device: str = "cuda"
    max_threads: int = 1024
    max_grid: tuple[int, int, int] = (2**31 - 1, 65535, 65535)

    @property
    def is_nvidia(self) -> bool:
        return self.arch.startswith("sm_")


CARDS = {
    card.arch: card
    for card in (
        Card("sm_80", "NVIDIA A100", (8, 0), 108, 32, 163 << 10, 80 << 30, 40 << 20),
        Card("sm_90", "NVIDIA H100", (9, 0), 132, 32, 227 << 10, 80 << 30, 50 << 20),
        Card("maca", "MetaX C500", (8, 0), 104, 64, 64 << 10, 64 << 30, 8 << 20),
        Card("ascend", "Ascend910B4", (8, 0), 20, 32, 192 << 10, 32 << 30, 96 << 20, "npu"),
    )
}
