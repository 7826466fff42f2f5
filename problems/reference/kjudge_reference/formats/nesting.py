"""Takes the tensors and numbers out of nested tuples, lists and dicts, and puts others in.

A template is the same nesting with a name, as bytes, in place of each. The Python runner fills
one in the same way."""

import base64
import pickle
from collections.abc import Mapping
from typing import Any

import torch

from ..problem import ProblemError, Values

_MAX_NAME_BYTES = 63


def take_apart(data: object, name: str, values: Values) -> Any:
    """Adds to `values`, under names such as data[1].weight, and returns the template."""
    if isinstance(data, torch.Tensor | int | float):
        if len(name.encode()) > _MAX_NAME_BYTES or name in values:
            name = f"value{len(values)}"
        values[name] = data
        return name.encode()
    if isinstance(data, tuple | list):
        parts = [take_apart(each, f"{name}[{i}]", values) for i, each in enumerate(data)]
        return parts if isinstance(data, list) else tuple(parts)
    if isinstance(data, dict):
        return {key: take_apart(each, f"{name}.{key}", values) for key, each in data.items()}
    if data is None or isinstance(data, str | torch.dtype):
        return data
    raise ProblemError(
        f"{name} is a {type(data).__name__}, an object of the reference's own code, which a "
        "submission cannot be given"
    )


def fill(template: Any, values: Mapping[str, object]) -> Any:
    if isinstance(template, bytes):
        return values[template.decode()]
    if isinstance(template, tuple | list):
        return type(template)([fill(each, values) for each in template])
    if isinstance(template, dict):
        return {key: fill(each, values) for key, each in template.items()}
    return template


def outputs_of(returned: object) -> tuple[Any, dict[str, torch.Tensor]]:
    """The template and the tensors of what a reference has returned."""
    values: Values = {}
    template = take_apart(returned, "output", values)
    return template, {name: torch.as_tensor(value) for name, value in values.items()}


def reals(values: Values) -> list[str]:
    return [name for name, value in values.items() if isinstance(value, float)]


def call_text(**fields: object) -> str:
    """The fields are those of Call in the runner's entries.py."""
    return base64.b64encode(pickle.dumps(fields)).decode()
