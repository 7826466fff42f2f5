"""Which PyTorch operators do arithmetic during a call.

It listens through the profiler's callbacks. Unlike a dispatch mode they change nothing that runs,
hear C++ callers too, and need no import."""

import functools
import os
import re
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch._C import _autograd, _profiler

from . import launches

# In the list, where the operators themselves cannot be seen.
COMPILED, GRAPH, UNKNOWN = "torch.compile", "torch.cuda.CUDAGraph", "unknown"

_LIBRARIES = {"aten", "prims", "mkl", "mkldnn", "onednn", "quantized", "inductor", "npu"}
# Creating, copying and converting. Views are told by their schemas.
_NO_ARITHMETIC = re.compile(
    r"""aten::( (new_)?(empty|zeros|ones|full)(_like|_strided|_permuted)? | arange | scalar_tensor
    | fill_ | zero_ | resize_(as_)? | set_ | copy_ | _to_copy | _copy_from | clone | cat | stack
    | _local_scalar_dense | _unsafe_view | unsafe_split\w* | (un)?squeeze_ | t_ | transpose_
    | as_strided_ | detach_ | record_stream | _?pin_memory | is_\w+ | _has_\w+ )""",
    re.VERBOSE,
)

# Taken before a submission can replace them.
_start = _autograd._enable_profiler_legacy
_stop = _autograd._disable_profiler_legacy
_mark: Any = _profiler._RecordFunctionFast
_has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
_is_dispatched = torch._C._dispatch_has_kernel
_schemas_of = torch._C._jit_get_schemas_for_operator
_SETTINGS = _profiler.ProfilerConfig(
    _profiler.ProfilerState.CPU, False, False, False, False, False, _profiler._ExperimentalConfig()
)


@functools.cache
def _does_arithmetic(name: str) -> bool:
    """An operator that only calls others, as conv2d calls convolution, does none itself."""
    if name.partition("::")[0] not in _LIBRARIES or _NO_ARITHMETIC.fullmatch(name):
        return False
    for schema in _schemas_of(name):
        overload = f"{name}.{schema.overload_name}".removesuffix(".")
        alias = schema.arguments[0].alias_info if schema.arguments else None
        is_view = alias is not None and not alias.is_write
        if is_view or any(each.is_out for each in schema.arguments) or not _is_dispatched(overload):
            continue
        if not _has_kernel(overload, "CompositeImplicitAutograd"):
            return True
    return False


def _outermost(events: Iterable[Any]) -> set[str]:
    found: set[str] = set()
    inside = [False]  # for each open range, whether it is part of an operator that was found
    for event in events:
        if event.kind() == "pop" and len(inside) > 1:
            inside.pop()
        elif event.kind() == "push":
            name = event.name()
            is_found = not inside[-1] and _does_arithmetic(name)
            inside.append(inside[-1] or is_found)
            if is_found or name == GRAPH:
                found.add(name)
            elif name.startswith("Torch-Compiled Region"):
                found.add(COMPILED)
    return found


def used_by(call: Callable[[], None]) -> list[str]:
    """Makes the call. A submission that stops or restarts the listening gets UNKNOWN."""
    secret = os.urandom(8).hex()
    try:
        _start(_SETTINGS)
    except RuntimeError:
        call()
        return [UNKNOWN]
    with _mark(secret):
        pass
    call()
    with _mark(secret):
        pass
    try:
        threads = _stop()
    except RuntimeError:
        return [UNKNOWN]
    is_whole = sum(event.name() == secret for events in threads for event in events) == 2
    found = {name for events in threads for name in _outermost(events)}
    return sorted(found if is_whole else found | {UNKNOWN})


def prepare() -> None:
    """Takes away the switch for the callbacks. A replayed CUDA graph calls no operator and no
    launcher, so it shows under its own name, with the launches that it captured."""
    for module in _autograd, torch.autograd:
        vars(module)["_enable_record_function"] = lambda is_enabled: None
    graph: Any = torch.cuda.CUDAGraph
    begin, end, replay = graph.capture_begin, graph.capture_end, graph.replay

    def capture_begin(self: Any, *arguments: object, **options: object) -> None:
        self._own_launches = -launches.total()
        begin(self, *arguments, **options)

    def capture_end(self: Any) -> None:
        end(self)
        self._own_launches += launches.total()

    def counted_replay(self: Any) -> None:
        with _mark(GRAPH):
            replay(self)
        launches.note(self._own_launches)

    graph.capture_begin, graph.capture_end = capture_begin, capture_end
    graph.replay = counted_replay
