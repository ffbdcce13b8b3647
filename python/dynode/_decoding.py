"""Conversion of C result structs to dataclasses, by the generated member tables."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from ._arrays import view_array
from ._library import decode_message, decode_text, ffi
from ._record import Member, Record
from .structs import CHOICES, MEMBERS

# For structs that have no dataclass in a result. Each takes the struct and its owner.
DECODERS: dict[str, Callable[[Any, Any], Any]] = {
    "dn_error": lambda error, _: decode_message(error.message) if error.status else None
}


def decode_choice(enum_name: str, value: int) -> str:
    names = (name for name, choice in CHOICES[enum_name].items() if choice == value)
    return next(names, str(value))


def _decode_element(member: Member, value: Any, owner: Any, counts: Mapping[str, int]) -> Any:
    if member.kind == "text":
        return decode_text(value)
    if member.kind == "enum":
        return decode_choice(member.type_name, value)
    if member.kind != "struct":
        return value
    if member.type_name in DECODERS:
        return DECODERS[member.type_name](value, owner)
    return decode_struct(member.type_name, value, owner, counts)


def decode_member(member: Member, value: Any, owner: Any, counts: Mapping[str, int]) -> Any:
    if member.key_enum:
        return {
            name.replace("-", "_"): _decode_element(member, value[index], owner, counts)
            for name, index in CHOICES[member.key_enum].items()
        }
    if not member.shape:
        return _decode_element(member, value, owner, counts)
    if member.capacity:
        shape: tuple[int, ...] = (
            min(counts.get(member.shape[0], member.capacity), member.capacity),
        )
    elif value == ffi.NULL or not all(name in counts for name in member.shape):
        shape = (0,) * len(member.shape)
    else:
        shape = tuple(counts[name] for name in member.shape)
    if member.kind in ("bool", "int", "float"):
        return view_array(value, shape, owner)
    return [_decode_element(member, value[index], owner, counts) for index in range(shape[0])]


def decode_struct(
    type_name: str, struct: Any, owner: Any, counts: Mapping[str, int] | None = None, **fields: Any
) -> Any:
    """Returns the dataclass of `struct`, whose arrays are views that keep `owner` alive.

    An array's length is a count of its struct, of an enclosing struct or in `counts`. An array that
    is NULL is empty. `fields` replace the members of the same name, or add to them.
    """
    members = MEMBERS[type_name]
    counts = dict(counts or {})
    for member in members:
        if member.kind == "int" and not (member.shape or member.capacity):
            counts[member.name] = getattr(struct, member.name)
        elif member.kind == "struct" and member.type_name == "dn_signals":
            signals = getattr(struct, member.name)
            counts |= {"input_count": signals.input_count, "output_count": signals.output_count}
    record_class = Record._classes[type_name]
    names = {field.name for field in dataclasses.fields(record_class)} - fields.keys()
    for member in members:
        if member.name in names:
            value = getattr(struct, member.name)
            fields[member.name] = decode_member(member, value, owner, counts)
    return record_class(**fields)
