"""The light headers: which of PyTorch's they stand for, and the parts that depend on the source."""

import functools
import re
from pathlib import Path

from . import declarations
from .declarations import REAL
from .request import INCLUDE

LIGHT = Path(__file__).parent / "include"
REAL_FOLDERS = (REAL, REAL / "torch/csrc/api/include")

# Headers whose common part one of ours has.
_ALIASES = {
    "ATen/ATen.h": """ATen/Dispatch.h ATen/Functions.h ATen/Tensor.h ATen/TensorUtils.h
        ATen/core/Tensor.h ATen/core/TensorBody.h ATen/core/TensorAccessor.h ATen/NativeFunctions.h
        c10/core/ScalarType.h c10/util/Exception.h c10/util/Optional.h""",
    "torch/types.h": "torch/all.h torch/script.h torch/library.h",
    "torch/extension.h": "torch/torch.h torch/python.h pybind11/pybind11.h pybind11/stl.h",
    "ATen/cuda/CUDAContext.h": "ATen/cuda/Exceptions.h",
}
# PyTorch's own, which are light already, by what a source that needs each would say.
_SMALL = {
    "c10/macros/Macros.h": "$^",
    "c10/util/Half.h": r"Half|HALF|kFloat16|kF16|REDUCED_FLOATING",
    "c10/util/BFloat16.h": r"BFloat16|REDUCED_FLOATING",
    "c10/util/Float8_e4m3fn.h": "Float8_e4m3fn",
    "c10/util/Float8_e5m2.h": "Float8_e5m2",
    "c10/util/irange.h": r"\birange\b",
}
# PyTorch brings these to every CUDA source.
_OF_THE_TOOLKIT = {"cuda_fp16.h": "half|FP16", "cuda_bf16.h": "bfloat|BF16", "cuda_fp8.h": "fp8"}
# And these to every source. They take seconds, so they are for one that names more than _BASIC.
_STANDARD = """algorithm atomic bitset chrono complex deque functional iomanip iostream iterator
    list map memory mutex numeric set sstream thread unordered_map unordered_set variant"""
_BASIC = re.compile(
    r"""(a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p)?|sqrt|cbrt|pow|hypot|erfc?|[lt]gamma|f?abs
    |f?max|f?min|fma|fmod|floor|ceil|trunc|l*round|rint|copysign|isnan|isinf|isfinite)f?
    |vector|array|string|to_string|string_view|optional|nullopt|(make_)?(tuple|pair)|get|tie|move
    |swap|forward|numeric_limits|size_t|u?int\w+_t|ptrdiff_t|initializer_list|mem(cpy|set)
    |runtime_error|invalid_argument|out_of_range|logic_error|exception|exit|abort|f?printf
    |is_(same|floating_point|integral)(_v)?|(enable_if|conditional|decay|remove_\w+)(_t)?""",
    re.VERBOSE,
)


def is_real(header: str) -> bool:
    return header == "Python.h" or any((folder / header).is_file() for folder in REAL_FOLDERS)


def first_lacking(text: str) -> str | None:
    """A header of PyTorch's that the source includes, and that nothing here stands for."""
    answered = {*_SMALL, *" ".join(_ALIASES.values()).split()}
    for header in INCLUDE.findall(text):
        if header not in answered and not (LIGHT / header).is_file() and is_real(header):
            return str(header)
    return None


@functools.cache
def _dispatches_on_old_type() -> bool:
    return "DeprecatedTypeProperties" in (REAL / "ATen/Dispatch.h").read_text()


def _wanted(text: str) -> str:
    lines = ["#ifdef __CUDACC__"]
    lines += [f"#include <{name}>" for name, by in _OF_THE_TOOLKIT.items() if re.search(by, text)]
    lines += ["#endif"]
    lines += [f"#include <{name}>" for name, by in _SMALL.items() if re.search(by, text)]
    named = re.findall(r"\bstd\s*::\s*(\w+)", text)
    if re.search(r"namespace\s+std\b", text) or not all(map(_BASIC.fullmatch, named)):
        lines += [f"#include <{name}>" for name in _STANDARD.split()]
    if re.search("cublas|CUBLAS|CUDABlas", text):
        lines += ["#define KJUDGE_NAMES_CUBLAS"]
    if _dispatches_on_old_type():
        lines += ["#define KJUDGE_DISPATCHES_ON_OLD_TYPE"]
    return "\n".join(lines) + "\n"


def write_for(text: str, folder: Path) -> list[Path]:
    """Returns the folders to include, in order."""
    methods, operators = declarations.for_source(text)
    files = {
        "kjudge/methods.inc": methods,
        "kjudge/operators.inc": operators,
        "kjudge/wanted.inc": _wanted(text),
    }
    for header, aliases in _ALIASES.items():
        files |= dict.fromkeys(aliases.split(), f"#include <{header}>\n")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return [folder, LIGHT, REAL]
