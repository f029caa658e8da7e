"""From what users have in hand to what the C++ library takes."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pirp import _native
from pirp._errors import InputError
from pirp._values import Array

PATHS = (str, os.PathLike)
Named = list[tuple[str, list[float]]]

# How far float16 may move a row's sum: twice its epsilon, for the sum and for the division.
_HALF_PRECISION_ROUNDING = 2**-9


def as_array(values: Any, name: str) -> Array:
    """Row-major doubles, with no copy where they already are."""
    try:
        array = np.ma.filled(values.astype(float), np.nan) if hasattr(values, "filled") else np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        array = np.asarray(array, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a rectangular array of real numbers: {error}") from None
    return array if array.flags.aligned else array.copy()


def is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True


def as_list(values: Any, name: str) -> list[float]:
    array = np.squeeze(as_array(values, name))
    if array.ndim > 1:
        raise InputError(f"{name} is a number or a list of numbers, not an array of shape {array.shape}")
    numbers: list[float] = array.ravel().tolist()
    return numbers


def as_named(values: Any, name: str) -> Named:
    return [(key, as_list(column, f"{name}[{key!r}]")) for key, column in as_columns(values, name)]


def as_columns(values: Any, name: str) -> list[tuple[str, Any]]:
    """From a mapping of lists, a data frame, or a list of points that are each a mapping."""
    if values is None:
        return []
    if isinstance(values, list | tuple) and values and all(isinstance(point, Mapping) for point in values):
        if any(point.keys() != values[0].keys() for point in values):
            raise InputError(f"every point of {name} needs the same names")
        values = {key: [point[key] for point in values] for key in values[0]}
    if not hasattr(values, "items"):
        raise InputError(f"{name} maps names to values, such as {{'p': [0.1, 0.5]}}")
    return [(str(key), column) for key, column in values.items()]


class Reading(NamedTuple):
    """How to read a matrix."""

    transpose: bool
    header: bool | None
    labels: bool | None
    totals: bool | None
    normalize: bool


def is_frame(matrix: Any) -> bool:
    return hasattr(matrix, "columns") and hasattr(matrix, "index")


def add_channels(channels: _native.Channels, matrix: Any, reading: Reading) -> bool:
    """Returns whether `matrix` is a batch."""
    transpose = reading.transpose
    if type(matrix) is np.ndarray:
        return _add_dense(channels, matrix, transpose)
    if isinstance(matrix, PATHS):
        channels.add_file(os.fsencode(matrix), *reading)
        return len(channels) > 1
    if hasattr(matrix, "tocsr"):
        _add_sparse(channels, matrix.T if transpose else matrix)
        return False
    if is_frame(matrix):
        _add_frame(channels, matrix.T if transpose else matrix, reading.totals)
        return False
    if isinstance(matrix, list | tuple) and matrix and _is_channel(matrix[0]):
        for member in matrix:
            add_channels(channels, member, reading)
        return True
    return _add_dense(channels, matrix, transpose)


def _add_frame(channels: _native.Channels, frame: Any, totals: bool | None) -> None:
    try:
        _add_dense(channels, frame, False)
    except InputError as error:
        raise InputError(f"{error}. If each row is an observation, pass input and output with their columns") from None
    channels.name_frame(_labels_of(frame.index), _labels_of(frame.columns), totals)


def _labels_of(index: Any) -> list[str]:
    numbered = index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
    return [] if numbered else [str(label) for label in index]


def _is_channel(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return bool(item) and hasattr(item[0], "__len__") and not isinstance(item[0], str)
    return isinstance(item, PATHS) or getattr(item, "ndim", 0) >= 2


def _add_dense(channels: _native.Channels, matrix: Any, transpose: bool) -> bool:
    turned = np.swapaxes(np.asanyarray(matrix), -1, -2) if transpose and np.ndim(matrix) >= 2 else matrix
    array = as_array(turned, "the matrix")
    if array.ndim not in (2, 3) or array.size == 0:
        raise InputError(f"the matrix has shape {array.shape}, but a channel has 2 axes, and a batch has 3")
    is_half = getattr(matrix, "dtype", None) == np.float16
    channels.add_dense(array, _HALF_PRECISION_ROUNDING if is_half else 0.0)
    return array.ndim == 3


def _add_sparse(channels: _native.Channels, matrix: Any) -> None:
    if matrix.ndim != 2:
        raise InputError(f"the sparse matrix has shape {matrix.shape}, but a channel has 2 axes")
    rows = matrix.tocsr()
    rows.check_format()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    starts, columns = (np.ascontiguousarray(index, dtype=np.int64) for index in (rows.indptr, rows.indices))
    channels.add_sparse(rows.shape[0], rows.shape[1], as_array(rows.data, "the matrix"), starts, columns)
