"""Conversion of keyword arguments to the members of C options structs."""

from __future__ import annotations

import functools
import math
import numbers
import operator
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from ._library import ArgumentError, Error, ffi, lib
from ._record import Member
from .structs import CHOICES, MEMBERS

Function = TypeVar("Function", bound=Callable[..., Any])

# Members that the package sets itself, because they determine what a call returns.
_RESERVED_NAMES = {"keep_order", "include_states", "waveforms"}
_CALLBACK_TYPES = {"dn_logger", "dn_process_group", "dn_progress_monitor"}


def _is_nested_options(member: Member) -> bool:
    return member.kind == "struct" and member.type_name.endswith("_options") and not member.shape


@functools.cache
def find_presence_flag(type_name: str, name: str) -> str | None:
    """Returns the bool member that marks member `name` as specified, such as has_terminals."""
    prefixes = (name, name.partition("_")[0])
    flag_names = (f"has_{name}", f"override_{name}", *(f"is_{x}_specified" for x in prefixes))
    for member in MEMBERS[type_name]:
        if member.kind == "bool" and member.name in flag_names:
            return member.name
    return None


@functools.cache
def list_options(type_name: str) -> dict[str, tuple[Member, ...]]:
    """Returns the path of members to each option of a struct and of its nested options structs."""
    members = MEMBERS[type_name]
    options: dict[str, tuple[Member, ...]] = {}
    for member in filter(_is_nested_options, members):
        options |= {name: (member, *path) for name, path in list_options(member.type_name).items()}
    for member in members:
        is_writable_pointer = member.shape and not member.capacity or member.kind == "pointer"
        if (
            member.kind != "other"
            and member.type_name not in _CALLBACK_TYPES
            and not _is_nested_options(member)
            and (member.is_const or not is_writable_pointer)
            and (member.kind != "pointer" or not MEMBERS.get(member.type_name))
        ):
            options[member.name] = (member,)
    derived_names = {count for member in members for count in member.shape}
    derived_names.update(find_presence_flag(type_name, name) or "" for name in options)
    return {
        name: path
        for name, path in options.items()
        if name not in derived_names and name not in _RESERVED_NAMES
    }


def document_options(*type_names: str) -> Callable[[Function], Function]:
    """Appends the options of the structs `type_names` to a function's docstring."""

    def append_options(function: Function) -> Function:
        lines = [(function.__doc__ or "").rstrip(), "", "    Options:"]
        options = {key: path[-1] for name in type_names for key, path in list_options(name).items()}
        for name, member in options.items():
            kind = "|".join(CHOICES[member.type_name]) if member.kind == "enum" else member.kind
            kind = member.type_name if member.kind in ("struct", "pointer") else kind
            text = f"{name} ({'list of ' if member.shape else ''}{kind})"
            text += f": {member.comment}" if member.comment else ""
            lines += textwrap.wrap(text, 96, initial_indent=" " * 8, subsequent_indent=" " * 12)
        function.__doc__ = "\n".join(lines)
        return function

    return append_options


def encode_text(value: Any) -> bytes:
    """Accepts text, a path, a number, or a sequence of these, which is joined by commas."""
    if isinstance(value, (str, bytes, os.PathLike)):
        text = os.fsencode(value)
    elif isinstance(value, numbers.Real):
        text = (str(value) if isinstance(value, numbers.Integral) else repr(float(value))).encode()
    elif isinstance(value, (list, tuple, range, np.ndarray)):
        text = b",".join(map(encode_text, value))
    else:
        raise ArgumentError(f"expected text or a path; got {type(value).__name__}")
    if b"\0" in text:
        raise ArgumentError(f"{value!r} contains a null character")
    return text


def is_equation_text(device: Any) -> bool:
    """Equations have several lines, unlike the name of a model or a file."""
    return isinstance(device, str) and "\n" in device


def encode_number(name: str, value: Any) -> float:
    """Accepts a finite number, or text with an SI prefix, such as "10ms" or "0.5%"."""
    number = ffi.new("double *")
    if isinstance(value, str) and lib.dn_parse_quantity(encode_text(value), ffi.NULL, number):
        return float(number[0])
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ArgumentError(f"{name} must be a finite number; got {value!r}")
    return float(value)


def encode_choice(name: str, enum_name: str, value: Any) -> int:
    choices = CHOICES[enum_name]
    key = str(value).lower().replace("_", "-")
    if key not in choices:
        raise ArgumentError(f"{name}={value!r} is not one of: {', '.join(choices)}")
    return int(choices[key])


def list_elements(value: Any) -> list[Any]:
    """A mapping becomes a list of NAME=VALUE, and a scalar a list of one element."""
    if isinstance(value, Mapping):
        return [encode_text(key) + b"=" + encode_text(item) for key, item in value.items()]
    is_scalar = isinstance(value, (str, bytes)) or not isinstance(value, Iterable)
    return [value] if is_scalar else list(value)


class Encoder:
    """Sets members of C structs, and keeps alive the memory that they point to."""

    def __init__(self, counts: Mapping[str, int] | None = None) -> None:
        self.counts = counts or {}  # the lengths of arrays whose struct has no count for them
        self.references: list[Any] = []

    def keep(self, reference: Any) -> Any:
        self.references.append(reference)
        return reference

    def create_string(self, value: Any) -> Any:
        return self.keep(ffi.new("char[]", encode_text(value)))

    def create_strings(self, values: Any) -> Any:
        strings = [self.create_string(value) for value in list_elements(values)]
        return self.keep(ffi.new("char *[]", strings))

    def set_option(self, type_name: str, struct: Any, name: str, value: Any) -> None:
        """Sets the option `name` of list_options(type_name), and any flag that marks it as set."""
        for member in list_options(type_name)[name]:
            if flag := find_presence_flag(type_name, name):
                setattr(struct, flag, True)
            if _is_nested_options(member):
                type_name, struct = member.type_name, getattr(struct, member.name)
        try:
            self._set_member(type_name, struct, member, value)
        except (TypeError, ValueError, OverflowError, IndexError) as error:
            if isinstance(error, Error) and name in str(error):
                raise
            raise ArgumentError(f"{name}={value!r} is invalid: {error}") from None

    def _set_member(self, type_name: str, struct: Any, member: Member, value: Any) -> None:
        if member.key_enum:
            for key, item in dict(value).items():
                index = encode_choice(member.name, member.key_enum, key)
                self._store(getattr(struct, member.name), index, member, item)
        elif member.shape:
            self._set_array(type_name, struct, member, list_elements(value))
        else:
            self._store(struct, member.name, member, value)

    def _set_array(self, type_name: str, struct: Any, member: Member, values: list[Any]) -> None:
        count_name, *other_count_names = member.shape
        has_count = any(other.name == count_name for other in MEMBERS[type_name])
        if member.capacity and len(values) > member.capacity:
            raise ValueError(f"it has {len(values)} elements, and the maximum is {member.capacity}")
        if not member.capacity:
            if other_count_names or not (has_count or count_name in self.counts):
                raise ValueError("it cannot be set in this call")
            if not has_count and len(values) != self.counts[count_name]:
                raise ValueError(f"its length must be {count_name}={self.counts[count_name]}")
            element_type = ffi.typeof(getattr(struct, member.name)).item
            array = self.keep(ffi.new(ffi.getctype(element_type, "[]"), len(values)))
            setattr(struct, member.name, array)
        for index, value in enumerate(values):
            self._store(getattr(struct, member.name), index, member, value)
        if has_count:
            setattr(struct, count_name, len(values))

    def _store(self, parent: Any, key: str | int, member: Member, value: Any) -> None:
        """Sets the member or element `key` of `parent`."""
        current = getattr(parent, key) if isinstance(key, str) else parent[key]
        if member.kind == "struct":
            self.set_struct(member.type_name, current, value)
            return
        encoded = self._encode_scalar(member, current, value)
        if isinstance(key, str):
            setattr(parent, key, encoded)
        else:
            parent[key] = encoded

    def _encode_scalar(self, member: Member, current: Any, value: Any) -> Any:
        if member.kind == "bool":
            if not isinstance(value, (bool, np.bool_)):
                raise TypeError("it must be True or False")
            return bool(value)
        if member.kind == "int":
            if operator.index(value) < 0:
                raise ValueError("it must not be negative")
            return operator.index(value)
        if member.kind == "float":
            return encode_number(member.name, value)
        if member.kind == "enum":
            return encode_choice(member.name, member.type_name, value)
        if member.kind == "pointer":
            return self.encode_object(member.type_name, value)
        if ffi.typeof(current).kind == "array":
            return encode_text(value) + b"\0"
        return self.create_string(self.resolve_text(member.name, value))

    def set_struct(self, type_name: str, struct: Any, value: Any) -> None:
        """Takes a mapping of members, or the value of a struct that wraps one number or list."""
        options = list_options(type_name)
        if "is_set" in options:
            value = {"is_set": True, "value": value}
        elif len(options) == 1:
            value = dict.fromkeys(options, value)
        if not isinstance(value, Mapping) or not value.keys() <= options.keys():
            raise TypeError(f"it must be a dict with keys among: {', '.join(options)}")
        for name, item in value.items():
            self.set_option(type_name, struct, name, item)

    def encode_object(self, type_name: str, value: Any) -> Any:
        """Returns the pointer inside an object of this package, such as a Model."""
        pointer = getattr(value, "_pointer", None)
        if pointer is None or ffi.typeof(pointer) is not ffi.typeof(f"{type_name} *"):
            class_name = type_name.removeprefix("dn_").title().replace("_", "")
            raise ArgumentError(f"expected a dynode.{class_name}; got {type(value).__name__}")
        self.keep(value)
        return pointer

    def resolve_text(self, name: str, value: Any) -> Any:
        """Lets a subclass replace an object by the path of a file that holds it."""
        return value
