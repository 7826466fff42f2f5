"""The operators that a source calls, declared as the installed PyTorch declares them, with bodies
that call Python. So overloads and defaults are PyTorch's own, and the thousands of operators that
the source does not name cost nothing."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

import torch

REAL = Path(torch.__file__).parent / "include"

_DEFINITION = re.compile(
    r"^// aten::(?P<overload>[\w.]+)\(.*\n"
    r"inline (?P<returned>.+?) (?:Tensor::)?(?P<name>\w+)\((?P<parameters>.*)\)(?: const)? \{\n"
    r" *(?:return )?at::_ops::\w+::call\((?P<arguments>.*)\);\n\}",
    re.MULTILINE,
)
_METHOD = re.compile(r"(?m)^  (?!T )(?:[\w:<>,&]+ )+(\w+)\((.*)\) const;$")
_DEFAULT = re.compile(r"=(\{[^}]*\}|[^,]*)")
_UNKNOWN_TYPES = re.compile(r"Sym[A-Z]|Dimname|Storage|Stream|QScheme|c10::List|::std::array")
_RETURNED = re.compile(
    r"(const )?at::Tensor &|void|bool|int64_t|double|at::Scalar"
    r"|(::std::(tuple|vector)<)?at::Tensor(,at::Tensor)*>?"
)
# Conversions that the light types do not need.
_CONVERSIONS = re.compile(r"c10::(fromIntArrayRefSlow|optTypeMetaToScalarType|SymInt)\b")
_FORMAT = "c10::impl::check_tensor_options_and_extract_memory_format(options, memory_format)"
_OPTIONAL = re.compile(r"(\w+)\.has_value\(\) \? [^,]* : ::std::nullopt")

# kjudge/tensor.h calls these itself.
_ALWAYS = {"to", "item"}


def _is_answered(found: re.Match[str]) -> bool:
    return bool(_RETURNED.fullmatch(found["returned"])) and not _UNKNOWN_TYPES.search(
        found["parameters"]
    )


def _define(found: re.Match[str], is_method: bool) -> str:
    returned, parameters = found["returned"], found["parameters"]
    arguments = _CONVERSIONS.sub("", _OPTIONAL.sub(r"\1", found["arguments"]))
    arguments = arguments.replace(
        _FORMAT, "(memory_format ? memory_format : options.memory_format_opt())"
    )
    call = f'kjudge::operate("{found["overload"]}", {{{arguments}}})'
    if returned.endswith("&"):
        written = [*re.findall(r"(?:^|, )at::Tensor & (\w+)", parameters), "self"]
        changed = "const_cast<Tensor &>(*this)" if is_method else written[0]
        body = f"{call}; {changed}.kjudge_facts().read(); return {changed};"
    else:
        body = f"{call};" if returned == "void" else f"return kjudge::as<{returned}>({call});"
    head = f"Tensor::{found['name']}({parameters}) const" if is_method else ""
    return f"inline {returned} {head or found['name'] + f'({parameters})'} {{ {body} }}\n"


@functools.cache
def _tensor_header() -> str:
    return (REAL / "ATen/core/TensorBody.h").read_text()


def _methods(names: set[str]) -> tuple[str, str]:
    header = _tensor_header()
    chosen = {
        (found["name"], found["parameters"]): _define(found, is_method=True)
        for found in _DEFINITION.finditer(header)
        if found["name"] in names and _is_answered(found)
    }
    declared = [
        found[0] + "\n"
        for found in _METHOD.finditer(header)
        if (found[1], _DEFAULT.sub("", found[2])) in chosen
    ]
    return "".join(declared), "".join(chosen.values())


def _functions(names: set[str]) -> Iterator[str]:
    for name in sorted(names):
        path = REAL / "ATen/ops" / f"{name.removesuffix('_out').removesuffix('_')}.h"
        if len(name) < 100 and path.is_file():
            for found in _DEFINITION.finditer(path.read_text()):
                if found["name"] == name and _is_answered(found):
                    yield _define(found, is_method=False)


def for_source(text: str) -> tuple[str, str]:
    """What goes inside class Tensor, and what follows it."""
    methods = set(re.findall(r"(?:\.|->)\s*(\w+)\s*\(", text))
    # Unqualified too, since a Tensor among the arguments finds them.
    functions = set(re.findall(r"(?<![\w.])(\w+)\s*\(", text))
    declared, defined = _methods(methods | _ALWAYS)
    return declared, f"namespace at {{\n{defined}{''.join(_functions(functions))}}}\n"
