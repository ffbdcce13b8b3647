"""The shared library, its exceptions, and ownership of its memory."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable
from typing import Any

from ._ffi import ffi as ffi

_PACKAGE_DIRECTORY = os.path.dirname(__file__)
# RTLD_NODELETE: an interrupted call may still be running when the interpreter exits.
lib: Any = ffi.dlopen(os.path.join(_PACKAGE_DIRECTORY, "libdynode.so"), os.RTLD_NODELETE)


class Error(Exception):
    """The base class of every exception that dynode raises."""


class ArgumentError(Error, ValueError, TypeError):
    """An argument or option has a wrong name, type, shape or value."""


class DataError(Error, ValueError):
    """The content of a file, table or trace is damaged, ambiguous or unsuitable."""


class FileError(Error, OSError):
    """A file could not be opened, read or written."""


class DivergedError(Error, ArithmeticError):
    """A solver or an optimiser produced no finite result."""


class CancelledError(Error):
    """The progress callback stopped a call before it had a result."""


class VerificationError(Error):
    """An exported file was written, but its check did not pass. `result` is the ExportResult."""

    result: Any = None


class OutOfMemoryError(Error, MemoryError):
    """An allocation in the library failed."""


class DynodeWarning(UserWarning):
    """A warning about the data, the fit or the trained range."""


_EXCEPTIONS = {
    lib.DN_ERR_ARG: ArgumentError,
    lib.DN_ERR_DATA: DataError,
    lib.DN_ERR_IO: FileError,
    lib.DN_ERR_DIVERGED: DivergedError,
    lib.DN_ERR_CANCELLED: CancelledError,
    lib.DN_ERR_MEMORY: OutOfMemoryError,
}


def decode_text(text: Any) -> str:
    return str(ffi.string(text).decode(errors="replace")) if text != ffi.NULL else ""


def decode_message(message: Any) -> str:
    """The library's `options.NAME` is the keyword argument NAME."""
    return decode_text(message).replace("options.", "")


def call_checked(function: Callable[..., int], *arguments: Any) -> None:
    """Calls a library function with a dn_error after `arguments`, and raises its failure."""
    error = ffi.new("dn_error *")
    status = function(*arguments, error)
    if status != lib.DN_OK:
        raise _EXCEPTIONS.get(status, Error)(decode_message(error.message))


def emit_warning(message: str) -> None:
    """Attributes the warning to the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == _PACKAGE_DIRECTORY:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DynodeWarning, stacklevel=level)


def create_handle(type_name: str, *dependencies: Any) -> Any:
    """Returns a `type_name **` whose target is destroyed with it, before `dependencies` are."""
    destroy = getattr(lib, f"{type_name}_destroy")
    return ffi.gc(ffi.new(f"{type_name} **"), lambda handle, _=dependencies: destroy(handle[0]))


def create_cleared(type_name: str) -> Any:
    """Returns a zeroed struct that is cleared when it is collected."""
    return ffi.gc(ffi.new(f"{type_name} *"), getattr(lib, f"{type_name}_clear"))


def borrow_pointer(pointer: Any, owner: Any) -> Any:
    """Returns a copy of `pointer` that keeps `owner` alive."""
    return ffi.gc(pointer, lambda _, owner=owner: None)


def format_quantity(value: float, unit: str) -> str:
    formatted = lib.dn_format_quantity(value, unit.encode())
    return decode_text(formatted.text)
