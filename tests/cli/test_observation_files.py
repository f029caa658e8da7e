"""Lists of observations and tables of counts, from files."""

import gzip
import lzma
import zipfile
from math import log
from pathlib import Path

import pandas as pd
import pytest

LEAK = "secret,host,cycles\n" + "zero,a,101\nzero,b,103\none,a,201\none,b,203\n" * 50
COLUMNS = ("--input", "secret", "--output", "cycles")


@pytest.fixture
def leak(pirp):
    Path("leak.csv").write_text(LEAK)
    return "leak.csv"


def test_a_list_is_refused_as_a_matrix_and_solved_as_a_list(pirp, leak):
    assert "--input" in pirp.refusal("capacity", leak, "--normalize")
    result = pirp.result("capacity", leak, *COLUMNS)
    assert result["lower"] == pytest.approx(log(2))
    assert result["estimate"]["interval"] == pytest.approx([0.6, log(2)], abs=0.05)
    assert result["prior"]["atoms"]["label"] == ["zero", "one"]


def test_the_text_leads_with_the_estimate_and_says_what_was_read(pirp, leak):
    Path(leak).write_text(LEAK + "one,a,\ntwo,a,NA\n")
    text = pirp("capacity", leak, *COLUMNS).stdout
    assert text.startswith("Estimated capacity")
    for words in ("200 observations of 3 inputs", 'column 2 ("host")', "2 rows with a missing value", '"two"'):
        assert words in text


def test_counts_in_a_column_equal_the_rows_that_they_stand_for(pirp, leak):
    pd.read_csv(leak).value_counts().to_csv("counted.csv")
    counted = pirp.result("capacity", "counted.csv", *COLUMNS, "--count", "4", "--given", "host")
    plain = pirp.result("capacity", leak, *COLUMNS, "--given", "host")
    assert counted["estimate"]["observations"] == 200
    assert counted["estimate"]["interval"] == pytest.approx(plain["estimate"]["interval"], abs=0.01)


def test_budgets_go_by_label_and_the_export_holds_each_estimate(pirp, leak):
    Path("costs.csv").write_text("one,1\nzero,0\n")
    pirp("capacity", leak, *COLUMNS, "--cost", "costs.csv", "--budget", "0.1,1", "--out", "curve.csv")
    zero = pd.read_csv("curve.csv").query("label == 'zero'")
    assert zero.weight.tolist() == pytest.approx([0.9, 0.5], abs=1e-5)
    assert (zero.estimate_interval_low < zero.lower).all() and (zero.upper <= zero.estimate_interval_high + 1e-6).all()


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_a_compressed_file_reads_alike_unless_it_is_cut(pirp, leak, compress):
    packed = compress(LEAK.encode())
    Path("packed").write_bytes(packed)
    assert (
        pirp.result("capacity", "packed", *COLUMNS)["estimate"] == pirp.result("capacity", leak, *COLUMNS)["estimate"]
    )
    Path("packed").write_bytes(packed[:-20])
    assert "truncated" in pirp.refusal("capacity", "packed", *COLUMNS)


def test_zstd_is_read(pirp):
    text = Path("z.csv").read_bytes()
    header_of_raw_block = (len(text) << 3 | 1).to_bytes(3, "little")
    Path("z.zst").write_bytes(b"\x28\xb5\x2f\xfd\x20" + bytes([len(text)]) + header_of_raw_block + text)
    assert pirp.result("capacity", "z.zst")["lower"] == pytest.approx(log(1.25), abs=1e-6)


def test_a_workbook_is_named_as_one(pirp):
    with zipfile.ZipFile("book.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
    for flags in ((), COLUMNS):
        assert "workbook" in pirp.refusal("capacity", "book.xlsx", *flags)


def test_flags_for_a_matrix_are_refused_for_a_list(pirp, leak):
    assert "--transpose" in pirp.refusal("capacity", leak, *COLUMNS, "--transpose")
