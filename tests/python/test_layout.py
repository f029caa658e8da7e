"""Each part of the library includes only the parts that its CMakeLists.txt says it uses."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ALWAYS_ALLOWED = ("common/", "pirp/")


def read_parts():
    """The folder of each part, and the parts that it names under USES."""
    parts = {}
    for listing in [*ROOT.glob("host/**/CMakeLists.txt"), ROOT / "solvers/CMakeLists.txt"]:
        for name, rest in re.findall(r"pirp_add_part\((\w+)([^)]*)\)", listing.read_text()):
            parts[name] = (listing.parent, rest.split("LIBRARIES")[0].replace("USES", "").split())
    return parts


PARTS = read_parts()


def reachable(name):
    return {name}.union(*map(reachable, PARTS[name][1]))


def owner(path):
    return next(name for folder in path.parents for name, (own, _) in PARTS.items() if own == folder)


@pytest.mark.parametrize("name", PARTS)
def test_a_part_includes_only_what_it_uses(name):
    sources = list(PARTS[name][0].rglob("*.[ch]pp"))
    assert sources
    for source in sources:
        for header in re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE):
            if (ROOT / header).exists() and not header.startswith(ALWAYS_ALLOWED):
                assert owner(ROOT / header) in reachable(name), f"{source.relative_to(ROOT)} includes {header}"


def test_the_lower_parts_know_nothing_of_the_upper():
    assert reachable("pirp_model") == {"pirp_model", "pirp_expr", "pirp_numerics", "pirp_simd"}
    assert reachable("pirp_asymptotics") == reachable("pirp_model") | {"pirp_asymptotics"}
    assert not any("pirp_model" in reachable(name) for name in PARTS if name.startswith(("pirp_io", "pirp_cpu")))
