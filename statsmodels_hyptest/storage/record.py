"""Results as plain values, and back."""

import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from .. import studies
from ..models import Estimates

FORMAT = 2
_PACKAGE = studies.__name__.partition(".")[0]


@cache
def stored_classes() -> dict[str, type]:
    """Return the package's classes of values by their names, which are distinct."""
    modules = [module for name, module in sys.modules.items() if name.startswith(f"{_PACKAGE}.")]
    return {
        name: value
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__
        if not name.startswith("_")
        and (is_dataclass(value) or hasattr(value, "_fields") or value is Estimates)
    }


def to_record(value: Any) -> Any:
    """Return a value as lists, tuples, numbers, text and arrays; every dict is one object."""
    records: dict[int, tuple[Any, Any]] = {}  # What is shared is stored once.

    def convert(value: Any) -> Any:
        if type(value) in (tuple, list):
            return type(value)([convert(item) for item in value])
        if isinstance(value, Mapping):
            return {"class": "dict", "fields": {k: convert(v) for k, v in value.items()}}
        name = type(value).__name__
        if stored_classes().get(name) is not type(value):
            return value
        if id(value) not in records:
            held = {field: convert(item) for field, item in _fields(value).items()}
            records[id(value)] = value, {"class": name, "fields": held}
        return records[id(value)][1]

    return convert(value)


def from_record(record: Any) -> Any:
    """Return the value that a record stands for."""
    if type(record) in (tuple, list):
        return type(record)([from_record(item) for item in record])
    if not isinstance(record, dict):
        return record
    held = {name: from_record(item) for name, item in record["fields"].items()}
    if record["class"] == "dict":
        return held
    kind = stored_classes()[record["class"]]
    return Estimates._assemble(**held) if kind is Estimates else kind(**held)


def _fields(value: Any) -> dict[str, Any]:
    if is_dataclass(value):  # What it has worked out on request is left behind.
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value._asdict() if hasattr(value, "_asdict") else vars(value)
