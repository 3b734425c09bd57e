from pathlib import Path

import pandas as pd

CASES = Path(__file__).parents[2] / "cases"


def test_a_file_and_a_horizon_are_enough(cli):
    done = cli(
        "forecast",
        CASES / "month_end.csv",
        "--horizon",
        3,
        "-o",
        "next.parquet",
        "--plot",
        "next.svg",
    )
    table = pd.read_parquet("next.parquet")
    assert table["model"].tolist() == ["auto"] * 3
    assert f"{table['forecast'].iloc[2]:.1f}" in done.stdout.split("2024-02-29")[1]
    assert "monthly on the last day" in done.stderr
    assert "80% band" in Path("next.svg").read_text(encoding="utf-8")


def test_standard_input_is_read(cli):
    done = cli("forecast", "-", "--horizon", 1, "-m", "naive", stdin="year;n\n2001;4\n2002;5,5\n")
    assert done.stdout.splitlines()[2].split()[:2] == ["2003", "5.500"]


def test_bad_input_gets_one_sentence_and_leaves_the_output_alone(cli):
    Path("next.csv").write_text("old")
    done = cli("forecast", CASES / "infinite_value.csv", "--horizon", 3, "-o", "next.csv", status=2)
    assert (len(done.stderr.splitlines()), done.stdout) == (1, "")
    assert Path("next.csv").read_text() == "old"


def test_the_input_is_never_the_output(cli):
    Path("sales.csv").write_text("year,n\n2001,4\n2002,5\n")
    done = cli("forecast", "*.csv", "--horizon", 3, "-o", "./sales.csv", status=2)
    assert "also the input" in done.stderr


def test_a_name_that_the_terminal_cannot_show_is_spelled_out(cli):
    rows = "".join(f"{shop},{year},1\n" for shop in ("Köln", "Bonn") for year in range(2001, 2005))
    Path("shops.csv").write_text("unique_id,ds,y\n" + rows, encoding="utf-8")
    done = cli("forecast", "shops.csv", "--horizon", 1, "-m", "naive", PYTHONIOENCODING="ascii")
    assert "K\\xf6ln" in done.stdout


def test_no_file_that_a_pattern_names_is_overwritten(cli):
    Path("a.csv").write_text(text := "ds,y\n" + "".join(f"{2000 + n},{n}\n" for n in range(20)))
    for words in (["run", "--data", "*.csv"], ["forecast", "*.csv", "--horizon", 1]):
        assert "also the input" in cli(*words, "-m", "naive", "-o", "a.csv", status=2).stderr
    assert Path("a.csv").read_text() == text
