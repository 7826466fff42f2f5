"""Whether an error under the light headers is sure to be one under PyTorch's too.

To doubt costs only time, since the real headers then decide. So each rule here says yes only
where the light headers can have had no part in the error."""

import re
import subprocess

from . import headers
from .declarations import REAL
from .request import INCLUDE, Unit

REFUSED = "PyTorch refuses this: "  # as in kjudge/python.h

# GCC's, nvcc's, and one with no place.
_ERROR = re.compile(
    r"(?m)^(?:(?P<file>[^\s:(]+)[:(](?P<line>\d+)[\d:)]* (?:fatal |catastrophic )?error[^:\n]*: "
    r"|(?:ptxas|nvcc) (?:.*; )?(?:error|fatal) *: |(?:g\+\+|cc1plus): error: )"
    r"(?P<words>.*(?:\n[ \t]+.*)*)"
)
_MISSING_HEADER = re.compile(r"(\S+): No such file")
_UNDECLARED = re.compile(
    r"""identifier "(\w+)" is undefined|'(\w+)' (?:was not declared|does not name|has not been)"""
)
_NO_MEMBER = re.compile(r"""has no member (?:named )?["'](\w+)|'(\w+)' (?:is not a member|in n)""")
_LIBRARIES = re.compile(r"\b(at|c10|caffe2|torch|py|pybind11|kjudge|std|thrust|cuda)\s*::")
# The light headers have these exactly as PyTorch does.
_EXACT = re.compile(
    r"\b(at|c10|torch)::(Half|BFloat16)\b|\.(data_ptr(<[^<>]*>)?|numel|dim)\(\)|\.size\(-?\d\)"
)
# Of the headers that PyTorch's include.
_FOREIGN_NAMES = re.compile(r"_*(Py|PY|py|TH|cu[a-z]{3}|CU[A-Z]{3}|pthread|sched|nv|NV).*|__.*")
# PyTorch's headers bring these to C++ only where the light ones do, with cuda_runtime.h.
_CUDA_KEYWORDS = {"__global__", "__device__", "__host__", "__shared__"}
# Declared by a header that the source must include itself.
_NEED_AN_INCLUDE = {
    "getCurrentCUDAStream", "getDefaultCUDAStream", "getCurrentDeviceProperties", "CUDAStream",
    "getCurrentCUDABlasHandle", "CUDAGuard", "OptionalCUDAGuard", "C10_CUDA_CHECK", "AT_CUDA_CHECK",
    "C10_CUDA_KERNEL_LAUNCH_CHECK",
}  # fmt: skip


def first_error(log: str) -> str:
    """With the lines that belong to it."""
    found = _ERROR.search(log)
    return found[0] if found else log.strip()[:1000]


def _in_real_headers(pattern: str) -> bool:
    command = ["grep", "-r", "-q", "-E", "--exclude-dir=ops", "--exclude-dir=native", pattern]
    folders = [REAL / name for name in ("ATen", "c10", "torch", "pybind11")]
    return subprocess.run([*command, *folders], check=False, env={"LC_ALL": "C"}).returncode != 1


def _is_unknown_to_pytorch(name: str, unit: Unit) -> bool:
    """For a name with no namespace. A function may be found through its arguments."""
    return not (
        _FOREIGN_NAMES.fullmatch(name)
        or re.search(r"using\s+namespace\s+(?!nvcuda|cooperative_groups|cg\b)", unit.text)
        or headers.is_real(f"ATen/ops/{name.removesuffix('_out').removesuffix('_')}.h")
        or _in_real_headers(rf"^ *# *define +{name}\b|^[A-Za-z][^(]*[ *&]{name}\(")
    )


def _lacks_include(name: str, unit: Unit) -> bool:
    included = INCLUDE.findall(unit.text)
    if name.endswith("Guard"):
        return "c10/cuda/CUDAGuard.h" not in included
    return not any(re.match("(c10|ATen)/cuda/", header) for header in included)


def _statement_at(unit: Unit, line: int) -> str:
    lines = unit.content.decode(errors="replace").split("\n")
    before, after = "\n".join(lines[: line - 1]), "\n".join(lines[line:])
    own = "".join(lines[line - 1 : line])
    start = re.split(r";|\)\s*\{", before)[-1]
    return start + own + ("" if own.rstrip().endswith(";") else after.partition(";")[0])


def is_sure(log: str, unit: Unit) -> bool:
    found = _ERROR.search(log)
    if not found:
        return False
    # Not the lines in which GCC quotes the source.
    words = re.sub(r"\n *\d* \|.*", "", found["words"])
    headline = words.partition("\n")[0]
    if REFUSED in headline or not found["file"]:
        return True
    if missing := _MISSING_HEADER.match(headline):
        return not headers.is_real(missing[1])
    if found["file"] != unit.name:
        return False
    statement = _statement_at(unit, int(found["line"]))
    undeclared, no_member = _UNDECLARED.search(headline), _NO_MEMBER.search(headline)
    if named := undeclared or no_member:
        name = named[1] or named[2]
        if name in _CUDA_KEYWORDS and not unit.is_cuda:
            return True
        if name in _NEED_AN_INCLUDE:
            return _lacks_include(name, unit)
        if undeclared and f'm.def("{name}", ' in statement and "using namespace" not in unit.text:
            return True
        if undeclared and not re.search(rf"::\s*{name}\b|\b{name}\s*::", statement):
            return _is_unknown_to_pytorch(name, unit)
        is_pytorchs = re.search(r"""["' ](at|c10|torch)\b""", headline)
        if no_member and is_pytorchs:
            return not _in_real_headers(rf"\b{name}\b") and not name.startswith("k")
    inexact = _EXACT.sub("", f"{words}\n{statement}")
    return not _LIBRARIES.search(inexact) and not re.search(
        r"\.\s*\w+\s*[(<]|\b(AT|TORCH|C10|PYBIND11)_|\bTensor\b", inexact
    )
