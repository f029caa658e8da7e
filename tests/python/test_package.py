"""The shape of the Python package."""

import ast
import dataclasses
import graphlib
from pathlib import Path

import pytest

import pirp
from pirp import _native

PACKAGE = Path(__file__).parents[2] / "python/pirp"
MODULES = {path.stem: path for path in PACKAGE.glob("*.py*") if path.suffix in (".py", ".pyi")}
FIELDS = _native.field_names()
# What a class offers that is no field of its struct.
EXPORTS = {"device", "ranks", "plot", "save", "to_json", "to_pandas"}
EXTRAS = {
    "Result": EXPORTS | {"predictions", "weights"},
    "Evaluation": EXPORTS,
    "Run": EXPORTS
    | {"converged", "count", "data", "index", "limits", "lower", "results", "upper", "weights", *FIELDS["Limit"]},
}


def imported_modules(path):
    """The package's modules that a file imports, be it in a function or only for type checking."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            source = f"pirp.{node.module or ''}".rstrip(".") if node.level else node.module
            names = [f"{source}.{alias.name}" for alias in node.names]
        else:
            continue
        for package, module, *_ in (f"{name}.".split(".") for name in names):
            if package == "pirp":
                yield module if module in MODULES else "__init__"


def test_no_module_imports_itself_through_others():
    graph = {module: set(imported_modules(path)) for module, path in MODULES.items()}
    assert "pictures" in graph["_results"]  # That import stands in a function.
    graphlib.TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("name", FIELDS)
def test_each_class_has_the_fields_that_the_library_describes(name):
    kind = getattr(pirp, name)
    if dataclasses.is_dataclass(kind):
        offered = {field.name for field in dataclasses.fields(kind)}
    else:
        offered = {attribute for attribute in dir(kind) if not attribute.startswith("_")}
    assert offered == {*FIELDS[name], *EXTRAS.get(name, ())}
