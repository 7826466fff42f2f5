"""Puts tensors and numbers into a template from kjudge_reference/formats/nesting.py.

A template is a nesting of tuples, lists and dicts, with a name, as bytes, in place of each value.
An object is a dict of its attributes, with its class's name under the key CLASS."""

from collections import ChainMap
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import torch

CLASS = ...
MODULE_MEMBERS = ("_parameters", "_buffers", "_modules")


def _new_object(kind: object, attributes: dict[str, Any]) -> object:
    """Without its constructor, whose arguments nobody knows."""
    if not isinstance(kind, type):
        members = [attributes.pop(name, {}) for name in MODULE_MEMBERS]
        return SimpleNamespace(**ChainMap(attributes, *members))
    made: object = object.__new__(kind)
    if isinstance(made, torch.nn.Module):
        torch.nn.Module.__init__(made)
    for name, value in attributes.items():
        object.__setattr__(made, name, value)
    return made


def fill(template: Any, values: Mapping[str, object], classes: Mapping[str, object]) -> Any:
    """An object whose class is neither among `classes` nor in torch.nn gets only its attributes."""
    if isinstance(template, bytes):
        return values[template.decode()]
    if isinstance(template, tuple | list):
        return type(template)([fill(each, values, classes) for each in template])
    if not isinstance(template, dict):
        return template
    parts = {key: fill(each, values, classes) for key, each in template.items()}
    if name := parts.pop(CLASS, None):
        return _new_object(classes.get(name) or getattr(torch.nn, name, None), parts)
    return parts


def has_object(template: Any) -> bool:
    if isinstance(template, dict):
        return CLASS in template or has_object([*template.values()])
    return isinstance(template, tuple | list) and any(map(has_object, template))
