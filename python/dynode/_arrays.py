"""Conversion between array-like arguments, NumPy arrays and C arrays."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import ArgumentError, borrow_pointer, ffi

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[np.float64]


def get_dtype_kind(values: Any) -> str:
    """Returns the NumPy kind code that `values` declares, such as "f", or ""."""
    return getattr(getattr(values, "dtype", None), "kind", "")


def convert_to_array(name: str, values: Any) -> Array:
    """Returns `values` as float64, without a copy if possible. Dates and durations are seconds."""
    if type(values) is np.ndarray and values.dtype == np.float64:
        return values
    try:
        if get_dtype_kind(values) == "M":
            values = np.asarray(values, "datetime64[ns]")
            values = values - values.flat[0]
        elif hasattr(values, "isna") and np.asarray(values).dtype == object:
            values = values.to_numpy(np.float64, na_value=np.nan)  # a nullable pandas type
        array = np.asanyarray(values)
        if array.dtype.kind == "m":
            return np.asarray(array / np.timedelta64(1, "s"))
        if array.dtype.kind not in "biuf":
            raise TypeError(f"got {type(values).__name__} with dtype {array.dtype}")
    except (TypeError, ValueError, IndexError) as error:
        raise ArgumentError(f"{name} must be an array of real numbers: {error}") from None
    if hasattr(array, "filled"):  # a masked array
        array = array.astype(np.float64).filled(np.nan)
    return np.asarray(array, np.float64)


def convert_to_vector(name: str, values: Any, length: int) -> Array:
    """Returns `length` finite, contiguous values."""
    vector = np.require(convert_to_array(name, values), requirements=("C", "A"))
    if vector.ndim > 1 or vector.size != length or not np.isfinite(vector).all():
        raise ArgumentError(f"{name} must be {length} finite numbers; got {values!r}")
    return vector.reshape(length)


def get_pointer(array: Array) -> Any:
    """Returns a `double *` that keeps `array`, or its contiguous copy, alive."""
    return ffi.from_buffer("double[]", np.require(array, np.float64, ("C", "A")))


def view_array(pointer: Any, shape: tuple[int, ...], owner: Any) -> NDArray[Any]:
    """Returns the numbers at `pointer` as an array that keeps `owner` alive."""
    item = ffi.typeof(pointer).item
    if item.cname in ("_Bool", "float", "double"):
        kind = "b" if item.cname == "_Bool" else "f"
    else:
        kind = "i" if int(ffi.cast(item, -1)) < 0 else "u"
    pointer = borrow_pointer(ffi.cast("char *", pointer), owner)
    buffer = ffi.buffer(pointer, math.prod(shape) * ffi.sizeof(item))
    return np.frombuffer(buffer, f"{kind}{ffi.sizeof(item)}").reshape(shape)
