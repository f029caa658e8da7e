import ast
import pickle
import re
import sys
from math import log, pi
from pathlib import Path

import numpy as np
import pytest
import scipy.interpolate
import scipy.stats

import pirp
from pirp import _plot_command

BINOMIAL = {
    "maximize": "I(p; t)",
    "n": [2, 10],
    "parameters": {"p": {"range": (0, 1)}},
    "statistics": {"t": "binomial(n, p)"},
}
IDENTIFIED = BINOMIAL | {
    "maximize": "I(p; t | s)",
    "statistics": {"t": "binomial(n, p)", "s": "binomial(n, 0.25 + p / 2)"},
}
GAUSSIAN = {
    "maximize": "I(x; y)",
    "constants": {"A": 1},
    "parameters": {"x": {"range": ["-A", "A"]}},
    "statistics": {"y": "normal(x, 1)"},
}
TRINOMIAL = {
    "maximize": "I(a, b; t)",
    "n": 2,
    "where": "a + b <= 1",
    "parameters": {"a": {"range": [0, 1]}, "b": {"range": [0, 1]}},
    "statistics": {"t": "multinomial(n, a, b, 1 - a - b)"},
}


def exported(run, path, prior=None):
    """The data of a PyMC export, read without PyMC."""
    run.save(path, prior)
    assignment = next(node for node in ast.parse(path.read_text()).body if isinstance(node, ast.Assign))
    return ast.literal_eval(assignment.value)


def test_a_dict_is_a_model():
    run = pirp.converge(BINOMIAL, n=np.array([2, 100]), tol=1e-9)
    assert (run.regime, [result.n for result in run]) == ("regular", [2, 100])
    assert run[0].lower == pytest.approx(log(17 / 8), abs=1e-9)
    assert run[0].prior.atoms["p"] == pytest.approx([0, 0.5, 1], abs=1e-4)
    assert run[-1].to_limit.w1["p"] == pytest.approx(0.0234, abs=2e-3)
    assert run.to_pandas().groupby("n").weight.sum().tolist() == pytest.approx([1, 1])


def test_a_result_stands_for_its_model_and_its_prior():
    result = pirp.solve(GAUSSIAN, set={"A": [1, 2]})[1]
    assert result.given == {"A": 2}
    for prior in (result, result.prior):
        assert pirp.evaluate(result, prior=prior)[0].information == pytest.approx(result.lower, abs=1e-6)


def test_limit_takes_points_either_way():
    for at in ({"p": [0.5, 0.1]}, [{"p": 0.5}, {"p": 0.1}]):
        assert pirp.limit(BINOMIAL, at=at).pirp.density == pytest.approx([2 / pi, 1 / (0.3 * pi)], rel=1e-5)


def test_a_model_error_has_the_command_lines_message():
    with pytest.raises(pirp.InputError, match=r"binomal.*binomial"):
        pirp.solve(BINOMIAL | {"statistics": {"t": "binomal(n, p)"}})


def test_an_export_follows_jeffreys_into_its_singular_ends(tmp_path):
    run = pirp.solve(BINOMIAL)
    data = exported(run, tmp_path / "prior.py")
    assert data["discrete"][1]["weights"] == run[1].weights.tolist()
    (table,) = data["continuous"]
    p = np.array([1e-30, 1e-9, 1e-3, 0.3, 0.5, 1 - 1e-12])
    spline = scipy.interpolate.Akima1DInterpolator(table["axes"][0]["knots"], table["values"])
    assert spline(np.log(p / (1 - p))) == pytest.approx(scipy.stats.beta.logpdf(p, 0.5, 0.5), abs=1e-3)


def test_an_export_of_a_collapsing_limit_has_no_density_of_it_and_says_why(tmp_path):
    run = pirp.solve(IDENTIFIED, n=4)
    data = exported(run, tmp_path / "prior.py", "limit")
    assert data["continuous"] == []
    assert "identified" in data["why_no_density"]
    assert len(exported(run, tmp_path / "prior.py")["continuous"]) == 1
    assert re.search("Jeffreys' prior stands in.*identified", (tmp_path / "prior.py").read_text())
    assert len(exported(run, tmp_path / "prior.py", "pirp")["continuous"]) == 1
    assert "the PIRP" in (tmp_path / "prior.py").read_text()


def test_a_name_cannot_break_out_of_generated_code(tmp_path):
    name = '"""\\\r\n*/ } escaped(\'é\') #'
    result = pirp.capacity(np.eye(2), parameters={name: [0, 1]})
    assert list(exported(result, tmp_path / "prior.py")["discrete"][0]["atoms"]) == [name]
    result.save(tmp_path / "prior.stan")
    assert "escaped" not in re.sub(r"//.*", "", (tmp_path / "prior.stan").read_text())


@pytest.mark.parametrize(
    ("command", "titles"),
    [
        (lambda: pirp.converge(BINOMIAL), ["Atoms against n", "Cumulative prior", "Capacity against n", "R at n = 10"]),
        (lambda: pirp.solve(TRINOMIAL), ["Optimal prior at n = 2"]),
        (lambda: pirp.limit(IDENTIFIED), ["Continuous priors"]),
        (lambda: pirp.capacity(np.eye(2), cost=[0, 1], budget=[0.1, 0.3]), ["Optimal prior", "Capacity-cost curve"]),
    ],
)
def test_each_kind_of_result_has_its_pictures(command, titles):
    assert [axes.get_title("left") for axes in command().plot().axes] == titles


def test_the_drawn_gradient_touches_the_capacity_at_the_atoms():
    result = pirp.solve(BINOMIAL, n=10)[0]
    curve, dots = result.plot("gradient").axes[0].lines[:2]
    assert dots.get_ydata() == pytest.approx(result.lower, abs=1e-4)
    assert curve.get_ydata().max() <= result.upper + 1e-9


def test_the_plot_command_writes_a_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pirp.capacity(np.eye(2), out="r.json")
    monkeypatch.setattr(sys, "argv", ["plot", "r.json", "--out", "r.png"])
    assert _plot_command.main() == 0
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")


def test_a_stopped_batch_keeps_its_table_and_its_picture():
    model = {"maximize": "I(x; y)", "n": [1, 2], "parameters": {"x": {"range": [0, 2]}}}
    with pytest.warns(pirp.ConvergenceWarning):
        run = pirp.solve(model | {"statistics": {"y": "normal(x, 1 / sqrt(n))"}}, time_limit=0)
    assert (run[1].lower, run[1].upper, len(run[1].weights)) == (0, np.inf, 0)
    assert len(run[1].prior.weights) == 0
    assert pickle.loads(pickle.dumps(run[1])).upper == np.inf
    table = run.to_pandas()
    assert table["discretization_error"].iloc[0] == run[0].discretization_error
    assert table["n"].iloc[-1] == 2
    assert run.plot().axes
