"""The allocation on the card that this process shares with one runner at a time."""

import ctypes
import os
import socket
from functools import cache
from pathlib import Path
from typing import Any

import torch
from kjudge_runner.card_memory import card_bytes

from .layout import Areas


@cache
def _library() -> ctypes.CDLL:
    """As sandbox/runner/sharing.h declares it."""
    library = ctypes.CDLL(str(Path(__file__).parents[2] / "libkjudge-runner.so"))
    library.runner_share.argtypes = [ctypes.c_char_p, ctypes.c_uint64, ctypes.c_void_p]
    library.runner_share.restype = ctypes.c_void_p
    return library


class SharedCard:
    def __init__(self) -> None:
        self._bytes: torch.Tensor | None = None
        self._outputs_at = 0
        self._evicts = False

    def share(self, request: dict[str, Any], socket_fd: int) -> None:
        """Sends the descriptor of a new allocation, unless the card cannot share."""
        self._bytes, self._outputs_at, self._evicts = None, request["outputs_at"], request["evict"]
        torch.cuda.empty_cache()
        size, fd = int(request["bytes"]), ctypes.c_int()
        address = _library().runner_share(request["backend"].encode(), size, ctypes.byref(fd))
        if not address:
            return
        self._bytes = card_bytes(address, size).fill_(request["fill"])
        with socket.fromfd(socket_fd, socket.AF_UNIX, socket.SOCK_SEQPACKET) as judge:
            socket.send_fds(judge, [b"\0"], [fd.value])
        os.close(fd.value)

    def areas(self, offsets: list[int]) -> Areas:
        assert self._bytes is not None
        return Areas(self._bytes, self._bytes[int(self._outputs_at) :], offsets)

    def evict(self) -> None:
        if self._evicts:
            torch.cuda.synchronize()
            _library().runner_flush()
