"""From a frame or a file with a row for each observation to what the C++ library takes."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from pirp import _native
from pirp._errors import InputError
from pirp._inputs import PATHS, as_array, is_number
from pirp._values import Array

Keys = Hashable | Sequence[Hashable] | None
_Column = tuple[str, Array, list[str]]

_EXACT_INTEGERS = 2**53  # Past this, doubles would merge neighbouring keys.


@dataclass(frozen=True)
class Roles:
    """Which columns hold what."""

    input: Keys
    output: Keys
    given: Keys
    categories: Keys
    count: Hashable

    def are_named(self) -> bool:
        return any(keys is not None for keys in vars(self).values())


def add_lists(channels: _native.Channels, source: Any, roles: Roles, header: bool | None) -> bool:
    """Returns whether `source` is a batch."""
    if isinstance(source, PATHS):
        input, output, given, categories, count = ([str(key) for key in _listed(keys)] for keys in vars(roles).values())
        channels.add_list_file(os.fsencode(source), input, output, given, categories, ",".join(count), header)
        return False
    if isinstance(source, list | tuple) and source and all(map(_is_list, source)):
        for member in source:
            add_lists(channels, member, roles, header)
        return True
    if not _is_list(source):
        raise InputError("observations are a frame, a file, or a dict of columns such as {'dose': x, 'response': y}")
    _add_frame(channels, source, roles)
    return False


def _is_list(source: Any) -> bool:
    is_record_array = getattr(getattr(source, "dtype", None), "names", None) is not None
    return isinstance(source, (*PATHS, Mapping)) or hasattr(source, "columns") or is_record_array


def _listed(keys: Any) -> list[Hashable]:
    if keys is None:
        return []
    if hasattr(keys, "iloc"):
        raise InputError("input, output, given and count name columns, and do not hold their values")
    return [keys] if isinstance(keys, str | tuple) or not hasattr(keys, "__iter__") else list(keys)


def _add_frame(channels: _native.Channels, frame: Any, roles: Roles) -> None:
    headings = list(
        frame.columns if hasattr(frame, "columns") else frame if isinstance(frame, Mapping) else frame.dtype.names
    )
    input, output, given, categories, count = (_find(headings, keys) for keys in vars(roles).values())
    used = input + output + given + count
    if not output and len(headings) == len(used) + 1:
        output = [heading for heading in headings if heading not in used]
    for heading in used:
        if used.count(heading) > 1 or headings.count(heading) > 1:
            raise InputError(f"the column {heading!r} is asked for twice, or there are two of that name")
    if stray := [heading for heading in categories if heading not in used + output]:
        raise InputError(f"the column {stray[0]!r} is under categories, but is no input or output")
    if len(count) > 1:
        raise InputError("count takes one column")

    def columns(chosen: list[Hashable], measured: bool = False) -> list[_Column]:
        return [
            _as_column(str(one), frame[one], measured and one not in categories, one in categories) for one in chosen
        ]

    counts = columns(count, measured=True)
    if counts and counts[0][2]:
        raise InputError(f"count is the column {count[0]!r}, which does not hold numbers")
    channels.add_list(columns(input), columns(output, measured=True), columns(given), counts[0][1] if counts else None)


def _find(headings: list[Hashable], keys: Any) -> list[Hashable]:
    """A key is a heading, or else a number from 1."""
    found = []
    for key in list(keys) if isinstance(keys, tuple) and keys not in headings else _listed(keys):
        if key in headings:
            found.append(key)
        elif isinstance(key, str) and "," in key:
            found += _find(headings, [part.strip() for part in key.split(",")])
        elif isinstance(key, Integral) and 1 <= int(key) <= len(headings):
            found.append(headings[int(key) - 1])
        else:
            choices = ", ".join(map(repr, headings[:30]))
            raise InputError(f"there is no column {key!r}; the choices are {choices}, or their numbers from 1")
    return found


def _as_column(name: str, column: Any, ordered: bool, are_names: bool) -> _Column:
    """Numbers stay numbers where they are `ordered`, or lose nothing as doubles, unless they `are_names`."""
    if not hasattr(column, "dtype"):
        column = np.array(column, object)  # Or NumPy would turn a list of text and NaN into text alone.
    if np.ndim(column) != 1:
        raise InputError(f"the column {name!r} has shape {np.shape(column)}, and must be a list of values")
    if str(getattr(column, "dtype", "")) == "category":
        categorical = getattr(column, "cat", column)
        return _from_codes(name, np.asarray(categorical.codes), categorical.categories.tolist())
    if hasattr(column, "isna"):
        missing = np.asarray(column.isna())
    else:
        missing = np.ma.getmaskarray(column) if np.ma.isMaskedArray(column) else np.zeros(len(column), bool)
    values = np.asarray(column)
    if values.dtype.kind == "O":
        if not all(issubclass(kind, Hashable) for kind in set(map(type, values))):
            raise InputError(f"the column {name!r} holds lists or arrays. Give each output a column of its own")
        missing = missing | [value is None for value in values]
        missing[~missing] = values[~missing] != values[~missing]
    present = values[~missing] if missing.any() else values
    if values.dtype.kind == "O":
        present = _of_one_kind(name, present, ordered)
    if present.dtype.kind in "mM" and ordered:
        present = (present - present.dtype.type(0, "ns")) / np.timedelta64(1, "s")
    if present.dtype.kind in "iufc" and not are_names and (ordered or _are_exact_as_doubles(present)):
        numbers = as_array(present, f"the column {name!r}")
        return name, _with_gaps(numbers, missing), []
    codes, levels = _factorized(present)
    return _from_codes(name, _with_gaps(np.asarray(codes, float), missing), levels)


def _with_gaps(numbers: Array, missing: Any) -> Array:
    if len(numbers) == len(missing):
        return numbers
    spread = np.full(len(missing), np.nan)
    spread[~missing] = numbers
    return spread


def _are_exact_as_doubles(numbers: Any) -> bool:
    """Or else they would make labels that nobody wrote."""
    if numbers.dtype.kind in "fc":
        return bool(numbers.dtype == float)
    return max(int(numbers.max(initial=0)), -int(numbers.min(initial=0))) < _EXACT_INTEGERS


def _of_one_kind(name: str, objects: Any, ordered: bool) -> Any:
    """Python's objects, as numbers if all are. A stray word among measurements is an error."""
    kinds = set(map(type, objects))
    numeric = {kind for kind in kinds if issubclass(kind, Real | Decimal)} - {bool}
    if numeric == kinds and (ordered or np.abs(objects).max(initial=0) < _EXACT_INTEGERS):
        return objects.astype(float)
    if ordered and (
        others := [kind for kind in kinds - numeric if not issubclass(kind, str | bytes | bool | np.bool_)]
    ):
        raise InputError(
            f"the column {name!r} holds {others[0].__name__} objects. Make them numbers, or pass categories"
        )
    if ordered and (numeric or (kinds == {str} and 2 * sum(map(is_number, objects)) > len(objects))):
        text = next(
            (one for one in objects if not is_number(one)), next(one for one in objects if type(one) not in numeric)
        )
        raise InputError(
            f"the column {name!r} holds numbers, but also text such as {text!r}. "
            "Convert it to numbers, or if they are names, pass it under categories"
        )
    return objects


def _factorized(values: Any) -> tuple[Any, list[Any]]:
    """Numbers in ascending order, and others in order of appearance, as from a file."""
    if values.dtype.kind in "OUS":
        places: dict[Any, int] = {}
        return [places.setdefault(value, len(places)) for value in values.tolist()], list(places)
    levels, codes = np.unique(values, return_inverse=True)
    is_nan = levels != levels
    return np.where(is_nan[codes], -1, codes), list(levels[~is_nan])


def _from_codes(name: str, codes: Any, levels: list[Any]) -> _Column:
    labels = [
        str(level).removesuffix(".0") if isinstance(level, float | np.floating) else str(level) for level in levels
    ]
    return name, np.where(codes < 0, np.nan, codes.astype(float)), labels
