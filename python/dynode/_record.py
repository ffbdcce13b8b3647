"""The base class of results, and the description of a C struct's member."""

from __future__ import annotations

import dataclasses
import importlib
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np


class Member(NamedTuple):
    name: str
    kind: str  # of an element: bool, int, float, text, enum, struct, pointer or other
    type_name: str
    is_const: bool
    comment: str
    shape: tuple[str, ...] = ()  # the names of an array's counts
    capacity: int = 0  # of an array that is stored in the struct
    key_enum: str = ""  # of an array with an element for each enumerator


def import_optional(module_name: str) -> Any:
    try:
        return importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        package = module_name.partition(".")[0]
        raise ModuleNotFoundError(f"this call requires {package}: pip install {package}") from error


def create_dataframe(data: Any) -> Any:
    return import_optional("pandas").DataFrame(data)


def flatten_scalars(value: Any, prefix: str = "") -> dict[str, Any]:
    """Returns the scalars in nested records and mappings, under keys such as "scores.held_out"."""
    if isinstance(value, Record):
        value = value.to_dict()
    if not isinstance(value, Mapping):
        return {prefix[:-1]: value} if np.isscalar(value) else {}
    return {
        key: scalar
        for name, item in value.items()
        for key, scalar in flatten_scalars(item, f"{prefix}{name}.").items()
    }


def tabulate_records(records: Iterable[Any]) -> Any:
    return create_dataframe([flatten_scalars(record) for record in records])


def _abbreviate(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size > 8:
        return f"<array of shape {value.shape}>"
    if isinstance(value, list) and len(value) > 8:
        return f"<list of {len(value)}>"
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


@dataclasses.dataclass(eq=False, repr=False)
class Record:
    """A result of the library. Values are in SI units."""

    _struct_name: ClassVar[str]
    _classes: ClassVar[dict[str, type[Record]]] = {}

    def __init_subclass__(cls) -> None:
        """The most derived class represents its struct."""
        if hasattr(cls, "_struct_name"):
            Record._classes[cls._struct_name] = cls

    def __repr__(self) -> str:
        fields = (f"{name}={_abbreviate(value)}" for name, value in self.to_dict().items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def __getstate__(self) -> dict[str, Any]:
        return self.to_dict()

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields by name, without copying them."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def to_dataframe(self) -> Any:
        """Returns a pandas DataFrame with one row, which holds the scalar fields."""
        return tabulate_records([self])
