"""Budgets at and near the lowest cost, against the models that they leave."""

import pytest

import pirp

UNIT = {"range": [0, 1]}


def model(statistics, x, **more):
    return {"maximize": "I(x; y)", "parameters": {"x": x}, "statistics": statistics} | more


def test_a_narrow_cheap_place_lifts_a_budget_that_seemed_the_lowest_cost():
    cost = "(x > 1) * (abs(x - 7.3) > 0.05) - 5 * (abs(x - 7.3) <= 0.05)"
    tried = model({"y": "normal(x, 1)"}, {"range": [0, 10]}, subject_to=f"E({cost}) <= 0")
    found = pirp.solve(tried, columns="sampled")[0]
    assert found.converged and found.lower == pytest.approx(pirp.solve(tried, columns="exact")[0].lower, abs=5e-3)


@pytest.mark.parametrize("columns", ["exact", "sampled"])
@pytest.mark.parametrize(
    ("cost", "places"),
    [("min(x^2, (x - 7)^2)", [0, 7]), ("x * (10 - x) * (x - 4)^2", [0, 4, 10]), ("x * (10 - x)", [0, 10])],
)
def test_a_budget_at_the_lowest_cost_keeps_all_its_places_or_is_refused(cost, places, columns):
    listed = pirp.solve(model({"y": "normal(x, 1)"}, {"values": places}))[0]
    try:
        found = pirp.solve(
            model({"y": "normal(x, 1)"}, {"range": [0, 10]}, subject_to=f"E({cost}) <= 0"), columns=columns
        )[0]
    except pirp.InputError as error:
        assert "rounding hides which points" in str(error) and places != [0, 10]
    else:
        assert found.lower == pytest.approx(listed.lower, abs=1e-6 + 4 * (found.standard_error or 0))


@pytest.mark.parametrize(
    ("budget", "draws"), [("E((b - a)^2) <= 0", 10), ("E((b - 0.5)^2) <= 0", 5), ("E((a + b - 1)^2) <= 1e-12", 10)]
)
def test_the_cheapest_points_may_form_a_line(budget, draws):
    statistics = {"y": "binomial(5, a)", "z": "binomial(5, b)"}
    found = pirp.solve(
        {
            "maximize": "I(a, b; y, z)",
            "parameters": {"a": UNIT, "b": UNIT},
            "statistics": statistics,
            "subject_to": budget,
        }
    )[0]
    on_line = pirp.solve(model({"y": f"binomial({draws}, x)"}, UNIT))[0]
    assert found.converged and found.lower == pytest.approx(on_line.lower, abs=2e-6)


def test_a_duty_cycle_makes_zero_alone_free():
    on_range, on_list = (
        pirp.solve(model({"y": "normal(x, 1)"}, x, subject_to="E(x != 0) <= 0.1"))[0]
        for x in ({"range": [-3, 3]}, {"values": [-3, 0, 3]})
    )
    assert on_range.converged and on_range.lower == pytest.approx(on_list.lower, abs=1e-6)
