"""Has TileLang's compiler, and nvcc, say whether a kernel compiles and fits a card."""

import importlib
import math
import re
import tempfile
from pathlib import Path
from typing import Any

from .cards import Card
from .tir.nodes import Node, below, kind_of, operation, tvm

tilelang = importlib.import_module("tilelang")

_TARGETS = {
    "sm_80": [{"kind": "cuda", "arch": "sm_80"}],
    # With the "a", since TileLang uses wgmma on this architecture.
    "sm_90": [{"kind": "cuda", "arch": "sm_90a"}],
    # MetaX's fork is not on PyPI. It has CUDA's features, and waves of 64 threads as AMD's cards
    # do, so a kernel passes if either of those lowers it.
    "maca": [{"kind": "hip", "mcpu": "gfx90a"}, {"kind": "cuda", "arch": "sm_80"}],
}


class DoesNotFit(Exception):
    pass


def _outline(function: Node) -> tuple[object, ...]:
    """What decides a kernel's layouts and its shared memory: all but the sizes of its arguments and
    grid, and the constants in its arithmetic."""
    parts: list[object] = [str(buffer.dtype) for buffer in function.buffer_map.values()]
    for node in below(function.body):
        if operation(node) in ("region", "gemm"):
            parts.append([each.value for each in node.args if kind_of(each) == "IntImm"])
        elif kind_of(node) == "For":
            is_grid = node.thread_binding is not None and "block" in node.thread_binding.thread_tag
            extent = None if is_grid or not int(node.kind) else getattr(node.extent, "value", None)
            parts += [int(node.kind), extent, str(node.annotations.get("num_stages"))]
        elif operation(node) or kind_of(node) == "BufferStore":
            parts.append(operation(node) or node.buffer.name)
        for buffer in getattr(node, "alloc_buffers", ()):
            parts += [
                buffer.scope(),
                str(buffer.dtype),
                [getattr(n, "value", 0) for n in buffer.shape],
            ]
    return tuple(map(str, parts))


def _without_unused_wgmma(code: str, folder: Path) -> None:
    """Half of nvcc's time goes on reading a thousand shapes of wgmma. This puts copies of those
    headers in `folder`, with only the widths that `code` uses."""
    widths = set(re.findall(r"tl::wgmma\w*<[^<>]*?\b64, (\d+),", code))

    def kept(found: re.Match[str]) -> str:
        return found[0] if found[1] in widths else ""

    instruction = r"(?ms)^(?:template <[^>]*>\n)?struct MMA_64x(\d+)x.*?^};"
    for root, name, pattern in (
        (tilelang.env.CUTLASS_INCLUDE_DIR, "cute/arch/mma_sm90_gmma.hpp", instruction),
        (tilelang.env.CUTLASS_INCLUDE_DIR, "cute/arch/mma_sm90_gmma_ext.hpp", instruction),
        (
            tilelang.env.TILELANG_TEMPLATE_PATH,
            "tl_templates/cuda/instruction/wgmma.h",
            r"OP\((\d+)\)",
        ),
    ):
        text = re.sub(pattern, kept, Path(root, name).read_text())
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace('"../', '"tl_templates/cuda/'))


def _without_host_library(code: str, folder: Path) -> None:
    """CUTLASS includes much of the C++ library for its host code. This hides most of that, but for
    the C headers that it brings, whose macros may clash with a kernel's names."""
    kept = "iosfwd cctype cerrno cfloat climits clocale cstring ctime cwctype libintl.h pthread.h"
    headers = {
        "iostream": "\n".join(f"#include <{name}>" for name in kept.split()),
        "functional": "#include <bits/stl_function.h>",
        "algorithm": "#include <bits/stl_algobase.h>",
        "iomanip": "",
        "bits/specfun.h": "",
    }
    if not re.search("Cum|Scan", code):
        headers["tl_templates/cuda/scan.h"] = ""
    for name, text in headers.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")


def _speed_up_nvcc() -> None:
    nvcc: Any = importlib.import_module("tilelang.contrib.nvcc")
    compile_cuda = nvcc.compile_cuda

    def with_short_headers(code: str, *details: object, options: Any = None, **more: object) -> Any:
        try:
            with tempfile.TemporaryDirectory() as folder:
                _without_unused_wgmma(code, Path(folder))
                _without_host_library(code, Path(folder))
                return compile_cuda(code, *details, options=[f"-I{folder}", *options], **more)
        except Exception:
            # Only the real headers may refuse a kernel.
            return compile_cuda(code, *details, options=options, **more)

    nvcc.compile_cuda = with_short_headers


class Compiler:
    def __init__(self, card: Card) -> None:
        if card.arch not in _TARGETS:
            raise NotImplementedError(f"emu has no TileLang for {card.arch}, whose fork differs")
        self._card = card
        self._passed: dict[object, str] = {}
        self.target = _TARGETS[card.arch][-1]
        self.uses_nvcc = card.is_nvidia and bool(tilelang.env.CUDA_HOME)
        self.checked = (
            f"compiles for {card.arch}" if self.uses_nvcc else "passes TileLang's lowering"
        )
        _speed_up_nvcc()

    def check(self, function: Node, configuration: dict[str, Any]) -> str:
        """Raises, or returns the device's source. Lowering takes about a second, so a kernel that
        differs from an earlier one only in its sizes is not lowered again."""
        key = _outline(function), str(configuration)
        if key not in self._passed:
            *others, last = _TARGETS[self._card.arch]
            for target in others:
                try:
                    self._passed[key] = self._lower(function, target, configuration)
                    break
                except Exception as error:
                    if isinstance(error, DoesNotFit):
                        raise
            else:
                self._passed[key] = self._lower(function, last, configuration)
        return self._passed[key]

    def _lower(self, function: Node, described: Any, configuration: dict[str, Any]) -> str:
        target, lowering = (
            tvm.target.Target(described),
            importlib.import_module("tilelang.engine.lower"),
        )
        with tvm.transform.PassContext(opt_level=3, config=configuration), target:
            if described["kind"] == "hip":
                self._check_limits(lowering.lower_to_host_device_ir(function, target)[1])
                return ""
            lowered = lowering.lower(function, target, enable_device_compile=self.uses_nvcc)
        self._check_limits(lowered.device_mod)
        return str(lowered.kernel_source)

    def _check_limits(self, module: Any) -> None:
        card = self._card
        for kernel in module.functions.values():
            extents = dict(kernel.attrs.get("thread_extent", {}))
            threads = math.prod(int(n) for tag, n in extents.items() if tag.startswith("thread"))
            shared = int(kernel.attrs.get("dyn_shared_memory_buf", 0))
            for needed, limit, what in (
                (threads, card.max_threads, "threads"),
                (int(extents.get("threadIdx.z", 1)), 64, "threads along z"),
                (shared, card.shared_bytes, "bytes of shared memory"),
            ):
                if needed > limit:
                    raise DoesNotFit(
                        f"a block needs {needed} {what}, and {card.arch} allows {limit}"
                    )
