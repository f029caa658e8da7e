"""Costs, groups and parameter values, in the order of a channel's rows or columns."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pirp import _native
from pirp._errors import InputError
from pirp._inputs import PATHS, Named, as_columns, as_list, is_frame


class Labelled:
    def __init__(self, channels: _native.Channels, source: Any) -> None:
        self._channels = channels
        self._source = source[0] if isinstance(source, list | tuple) and source else source

    def groups(self, groups: Any) -> list[int]:
        if isinstance(groups, PATHS):
            return self._channels.read_groups(os.fsencode(groups))
        groups = self._aligned(groups, "groups", of_columns=True)
        labels = list(groups.tolist() if hasattr(groups, "tolist") else groups)
        if not labels or any(label is None or label != label for label in labels):
            raise InputError("groups needs a label for every column")
        numbers: dict[Any, int] = {}
        return [numbers.setdefault(label, len(numbers)) for label in labels]

    def costs(self, cost: Any, budget: Any) -> tuple[list[tuple[list[float], list[float]]], bool]:
        """Each constraint's costs and budgets, and whether any has a list of budgets."""
        if cost is None or budget is None:
            raise InputError("cost and budget go together")
        several = isinstance(cost, list | tuple | np.ndarray) and len(cost) > 0 and np.size(cost[0]) > 1
        several = several or (
            isinstance(cost, list | tuple) and any(isinstance(one, (*PATHS, Mapping)) for one in cost)
        )
        costs, budgets = (cost, budget) if several else ([cost], [budget])
        if not hasattr(budgets, "__len__") or len(budgets) != len(costs):
            raise InputError(f"there are {len(costs)} lists of costs, so budget needs {len(costs)} entries")
        pairs = [(self._per_row(one), as_list(limit, "budget")) for one, limit in zip(costs, budgets, strict=True)]
        return pairs, any(np.ndim(limit) > 0 for limit in budgets)

    def parameters(self, parameters: Any) -> Named:
        names = [(key, f"parameters[{key!r}]", values) for key, values in as_columns(parameters, "parameters")]
        return [(key, as_list(self._aligned(values, name), name)) for key, name, values in names]

    def _per_row(self, cost: Any) -> list[float]:
        if isinstance(cost, PATHS):
            return self._channels.read_costs(os.fsencode(cost))
        return as_list(self._aligned(cost, "cost"), "cost")

    def _aligned(self, values: Any, name: str, of_columns: bool = False) -> Any:
        """A Series or a dict by its keys, and anything else as it is."""
        if is_frame(values) and len(values.columns) == 1:
            values = values.iloc[:, 0]
        if not hasattr(values, "items") or is_frame(values):
            return values
        entries = list(values.items())
        count, labels = self._channels.names(of_columns)
        if not labels and not isinstance(values, Mapping) and not is_frame(self._source):
            # An array has no labels for a Series to meet. A file may have had its rows numbered.
            is_numbered = isinstance(self._source, PATHS) and {key for key, _ in entries} == set(range(count))
            if not is_numbered:
                return values
        return _matched(entries, labels or [str(k) for k in range(count)], name, "column" if of_columns else "row")


def _matched(entries: list[tuple[Any, Any]], labels: list[str], name: str, noun: str) -> list[Any]:
    spellings: list[Callable[[Any], Any]] = [str, _meaning]
    for spelling in spellings:
        by_key, wanted = {spelling(key): value for key, value in entries}, [spelling(label) for label in labels]
        if len(by_key) == len(entries) == len(wanted) and by_key.keys() == set(wanted):
            return [by_key[key] for key in wanted]
    if missing := [label for label in labels if _meaning(label) not in by_key]:
        fault = f"has nothing for the {noun} {missing[0]!r}"
    elif extra := [key for key, _ in entries if _meaning(key) not in set(wanted)]:
        fault = f"has the label {extra[0]!r}, which is that of no {noun}"
    elif [str(key) for key, _ in entries] == labels:
        return [value for _, value in entries]
    else:
        fault = "cannot be matched, since a label is used twice"
    raise InputError(f"{name} {fault}. To go by position, pass a list")


def _meaning(label: Any) -> Any:
    """Makes 1 and "1.0" one label, and a tuple that of an input with several columns."""
    if isinstance(label, tuple):
        return ", ".join(map(str, label))
    try:
        return float(label)
    except (TypeError, ValueError):
        return str(label)
