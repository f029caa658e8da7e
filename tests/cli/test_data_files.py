from pathlib import Path

import pytest


@pytest.fixture
def model(pirp):
    Path("study").mkdir()
    Path("study/design.csv").write_text("a;b\n1,5;2\n3;-4\n")
    Path("study/m.toml").write_text(Path("binomial.toml").read_text() + '[data]\nX = { file = "design.csv" }\n')
    return "study/m.toml"


def test_a_result_records_the_numbers_of_the_file_beside_the_model(pirp, model):
    assert pirp.json("solve", model, "--out", "r.json")["data"] == {"X": [[1.5, 2], [3, -4]]}
    assert pirp.json("evaluate", model, "--prior", "r.json")["data"] == {"X": [[1.5, 2], [3, -4]]}


def test_an_export_does_not_replace_a_data_file(pirp, model):
    assert "would lose data" in pirp.refusal("solve", model, "--out", "study/design.csv")


def test_a_point_may_name_components(pirp, model):
    assert '"beta[1]" is no parameter' in pirp.refusal("limit", model, "--at", "beta[1]=0,beta[2]=1")
