"""Takes the tensors and numbers out of nested tuples, lists, dicts and objects. That leaves a
template, which kjudge_runner/templates.py fills."""

import base64
import dataclasses
import pickle
from typing import Any

import torch
from kjudge_runner.templates import CLASS, has_object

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
    if data is None or isinstance(data, str | torch.dtype | torch.device):
        return data
    return {CLASS: type(data).__name__} | take_apart(_attributes(data, name), name, values)


def _attributes(data: Any, name: str) -> dict[str, object]:
    """All of them, since the reference too gets the object that is made from these."""
    if isinstance(data, torch.nn.Module):
        plain = vars(torch.nn.Module())
        return {
            key: each
            for key, each in vars(data).items()
            if key != "_non_persistent_buffers_set" and not (key in plain and each == plain[key])
        }
    if dataclasses.is_dataclass(data):
        fields = {field.name: getattr(data, field.name) for field in dataclasses.fields(data)}
        return fields | getattr(data, "__dict__", {})
    raise ProblemError(f"{name} is a {type(data).__name__}, which a submission cannot be given")


def outputs_of(returned: object) -> tuple[Any, dict[str, torch.Tensor]]:
    """The template and the tensors of what a reference has returned."""
    values: Values = {}
    template = take_apart(returned, "output", values)
    if has_object(template):
        raise ProblemError("the reference returns an object, and not tensors in tuples or dicts")
    return template, {name: torch.as_tensor(value) for name, value in values.items()}


def reals(values: Values) -> list[str]:
    return [name for name, value in values.items() if isinstance(value, float)]


def call_text(**fields: object) -> str:
    """The fields are those of Call in the runner's entries.py."""
    return base64.b64encode(pickle.dumps(fields)).decode()
