import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Program:
    """Runs the built program in a scratch folder that holds z.csv and binomial.toml."""

    path = os.environ.get("PIRP", str(ROOT / "build/bin/pirp"))

    def __call__(self, *arguments, status=0, **options):
        done = subprocess.run([self.path, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout, parse_constant=pytest.fail)

    def result(self, *arguments, **options):
        return self.json(*arguments, **options)["results"][0]

    def refusal(self, *arguments):
        done = self(*arguments, status=2)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture
def pirp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("z.csv").write_text("1,0\n0.5,0.5\n")
    Path("binomial.toml").write_text(
        'maximize = "I(p; t)"\nn = [2, 10]\n[parameters]\np = { range = [0, 1] }\n[statistics]\nt = "binomial(n, p)"\n'
    )
    return Program()
