"""From a model, its data and its points, as users have them, to what the C++ library takes."""

import json
import os
import tomllib
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from pirp import _native
from pirp._errors import InputError
from pirp._function import Function, define
from pirp._inputs import Named, as_array, as_columns, as_list, as_named, is_number
from pirp._values import Array
from pirp._views import View


def as_model(model: Any, n: Any, constants: Mapping[str, Any] | None, data: Any = None) -> _native.Model:
    given = _entries(data)
    if isinstance(model, View):
        parsed = model._report.model(_as_data(given))
    elif isinstance(model, Mapping):
        parsed = _from_mapping(model, given)
    elif isinstance(model, str) and "\n" in model:
        parsed = _native.Model.from_text(model, "model", _as_data(given))
    else:
        parsed = _native.Model.from_file(os.fsencode(model), _as_data(given))
    for name, values in as_named(constants, "set") + ([] if n is None else [("n", as_list(n, "n"))]):
        parsed.set(name, values)
    return parsed


def _from_mapping(model: Mapping[str, Any], given: dict[str, Any]) -> _native.Model:
    """Of its data, only the names of files go through the text."""
    entries = _entries(model.get("data")) | given
    files = {name: entry for name, entry in entries.items() if isinstance(entry, Mapping)}
    keys = {key: value for key, value in model.items() if key != "data"} | ({"data": files} if files else {})
    text = _as_toml(json.loads(json.dumps(keys, default=_plain)))
    arrays = _as_data({name: entries[name] for name in entries if name not in files})
    parsed = _native.Model.from_text(text, "model", arrays)
    for name, entry in model.get("define", {}).items():
        if isinstance(entry, Function):
            define(parsed, name, entry)
    return parsed


def _as_toml(model: dict[str, Any]) -> str:
    """A library's writer puts a table's own tables after its other values, but a model's order has a meaning."""
    lines = [_entry(key, value) for key, value in model.items() if not isinstance(value, dict)]
    for name, table in model.items():
        if isinstance(table, dict):
            lines += ["", f"[{_key(name)}]", *(_entry(key, value) for key, value in table.items())]
    return "\n".join(lines) + "\n"


def _entry(key: str, value: Any) -> str:
    return f"{_key(key)} = {_inline(value)}"


def _key(key: str) -> str:
    import tomli_w

    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")


def _inline(value: Any) -> str:
    import tomli_w

    if isinstance(value, dict):
        return "{ " + ", ".join(_entry(*entry) for entry in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").rstrip("\n")


def _plain(value: Any) -> Any:
    if isinstance(value, Function):
        return {"size": value.size}
    if callable(value):
        raise InputError("a function of your own goes under define, as pirp.Function(f, size=...)")
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return dict(value) if isinstance(value, Mapping) else value.tolist() if hasattr(value, "tolist") else list(value)


def _entries(data: Any) -> dict[str, Any]:
    """From a mapping, or from a frame, whose columns are then vectors."""
    if data is None:
        return {}
    if not hasattr(data, "items"):
        raise InputError("data maps names to arrays, such as {'dose': [0.1, 0.5]}")
    entries = {str(name): values for name, values in data.items()}
    if len(entries) != len(data.keys()):
        raise InputError("data has a name twice")
    return entries


def _as_data(entries: dict[str, Any]) -> list[tuple[str, Array]]:
    return [(name, _as_vector_or_matrix(values, f"data[{name!r}]")) for name, values in entries.items()]


def _as_vector_or_matrix(values: Any, name: str) -> Array:
    if isinstance(values, Mapping | str | os.PathLike):
        raise InputError(f"{name} is no array. A file is named in the model's own data, as {{'file': 'design.csv'}}")
    if hasattr(values, "columns") and hasattr(values, "items"):
        array = _numbers_of_frame(values, name)
    else:
        array = as_array(values.toarray() if hasattr(values, "toarray") else values, name)
    if array.ndim == 0:
        raise InputError(f"{name} is one number, which belongs under constants")
    if array.ndim > 2 or array.size == 0:
        raise InputError(f"{name} has shape {array.shape}, but data are vectors and matrices that are not empty")
    return array


def _numbers_of_frame(frame: Any, name: str) -> Array:
    """Columns of text and of dates are left out, as they are from a file."""
    columns = [
        as_array(column.to_numpy(na_value=np.nan) if column.hasnans else column, f"column {heading!r} of {name}")
        for heading, column in frame.items()
        if not _holds_text(column)
    ]
    if not columns:
        raise InputError(f"no column of {name} holds numbers")
    return np.array(columns).T


def _holds_text(column: Any) -> bool:
    if column.dtype.kind != "O":
        return bool(column.dtype.kind == "M")
    values = column.dropna().tolist()
    return bool(values) and not any(map(is_number, values))


def as_points(at: Any, model: _native.Model) -> Named:
    if at is None:
        return []
    parameters = tomllib.loads(model.text().removeprefix("\ufeff")).get("parameters", {})
    return by_component(at, [name for name, keys in parameters.items() if "size" in keys])


def by_component(at: Any, vectors: Collection[str]) -> Named:
    """The values of a vector parameter are one point, or a row for each point."""
    named: Named = []
    for key, values in as_columns(at, "at"):
        name = f"at[{key!r}]"
        if key not in vectors:
            named.append((key, as_list(values, name)))
            continue
        points = np.atleast_2d(as_array(values, name))
        if points.ndim > 2:
            raise InputError(f"{name} has shape {points.shape}, but takes one point, or a row for each point")
        named += [(f"{key}[{k}]", component.tolist()) for k, component in enumerate(points.T, 1)]
    return named
