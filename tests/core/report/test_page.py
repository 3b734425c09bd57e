import re
import shlex
import shutil
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import forecast_bench as fb
from forecast_bench.evaluation.task import About
from tests.core.report.pages import DESKTOP, PHONE, overflowing, to_paper
from tests.evaluations import BASELINE, Experiment, task_of, walks

HOSTILE = "</script><b>x"
LIMIT = 10_000_000
MONTHS = np.arange("2020-01", "2030-01", dtype="datetime64[M]").astype("datetime64[s]")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    shops = walks("shops", 3, 6, 8, ids=[HOSTILE, "north", "south"], clock=MONTHS, dated=True)
    shops = replace(shops, about=About(quantity="loaves"))
    many = walks(HOSTILE, series=26, windows=30, ids=[f"shop {at}" for at in range(26)])
    fit = fb.FitInfo(
        ["AR(1)", "AR(2)", "AR(2)"],
        *np.ones((3, 3)),
        curves={"training": [3, 2, 1], "validation": [3, 2], HOSTILE: [3, float("nan"), 2]},
        details={"tuned": {"units": 5}, HOSTILE: HOSTILE},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        experiment = Experiment(shops, many).enter(BASELINE, 1, seconds=2)
        experiment.enter("net", 0.5, on=["shops"], fit=fit, seconds=90).enter(
            "net", 0.9, on=[HOSTILE]
        )
        experiment.enter(HOSTILE, 2, on=[HOSTILE], seconds=0.1).fail(
            HOSTILE, on=["shops"], cause=HOSTILE
        )
        fb.Result(experiment.evaluation, f"forecast-bench run --data '{HOSTILE}'").save(
            "report.html"
        )
        experiment.result.save_series_scores("series.csv")
    return folder / "report.html"


def test_every_chart_is_drawn_and_a_fit_is_described(visit, report):
    page = visit(report)
    charts = ("time", "calibration", "forecast", "steps", "dataset-calibration", "curves")
    expect(page.locator("#ranks-chart svg")).to_contain_text("Critical difference")
    for chart in charts:
        expect(page.locator(f"#{chart}-chart svg .role-mark path").first).to_be_attached()
    for fact in ("2 × AR(2)", "AIC", "units 5"):
        expect(page.locator("#fit")).to_contain_text(fact)
    expect(page.locator("#repeat")).to_contain_text(f"numpy {np.__version__}")


def test_the_leaderboard_sorts_by_number_and_by_name(visit, report):
    page = visit(report)
    names = page.locator("#leaderboard tbody th")
    expect(names).to_contain_text(["net", BASELINE, HOSTILE])
    page.locator("#leaderboard").get_by_role("button", name="CPU time").click()
    expect(names).to_contain_text([HOSTILE, BASELINE, "net"])
    page.locator("#leaderboard").get_by_role("button", name="CPU time").click()
    expect(names).to_contain_text(["net", BASELINE, HOSTILE])
    page.locator("#leaderboard").get_by_role("button", name="Model").click()
    expect(names).to_contain_text([HOSTILE, "net", BASELINE])


def test_any_series_is_found_and_stays_as_the_models_change(visit, report):
    page = visit(report)
    page.select_option("#dataset", label=HOSTILE)
    expect(page.locator("#finder tbody tr")).to_have_count(26)
    page.get_by_role("searchbox").fill("shop 17")
    page.keyboard.press("Enter")
    expect(page.locator("#forecast-title")).to_have_text("shop 17")
    line = page.locator("#forecast-chart .mark-line path").first
    before = line.get_attribute("d")
    page.select_option("#model", label=BASELINE)
    expect(line).not_to_have_attribute("d", before)
    page.select_option("#other", label=HOSTILE)
    expect(page.locator("#forecast-title")).to_have_text("shop 17")
    expect(page.locator("#forecast .legend")).to_contain_text(re.compile(f"{BASELINE}.*{HOSTILE}"))
    expect(page.locator("#forecast-chart .mark-line [stroke-dasharray]")).to_be_attached()
    scores = pd.read_csv(report.with_name("series.csv")).query("unique_id == 'shop 17'")
    expected = scores.set_index("model")["score"][[BASELINE, HOSTILE]].tolist()
    shown = page.locator("#finder tbody tr:visible td").all_inner_texts()[:2]
    assert list(map(float, shown)) == pytest.approx(expected, rel=1e-3)
    page.locator("#heat-map").get_by_role("button", name="failed").click()
    expect(page.locator("#forecast-caption")).to_contain_text(f"failed: {HOSTILE}")
    expect(page.locator("#command")).to_contain_text(HOSTILE)
    expect(page.locator("b")).to_have_count(0)


def test_back_forward_reloads_and_links_show_what_the_boxes_name(visit, report):
    def shows(page, dataset, model):
        expect(page.locator("#dataset")).to_have_value(dataset)
        expect(page.locator("#model")).to_have_value(model)
        expect(page.locator("#fit-title")).to_have_text(f"The fit of {model}")
        expect(page.locator("#finder tbody tr")).to_have_count(3 if dataset == "shops" else 26)

    page = visit(report)
    page.select_option("#dataset", label=HOSTILE)
    page.select_option("#model", label=BASELINE)
    page.get_by_role("link", name="Repeat this run").click()
    shows(visit(report, "#" + page.url.partition("#")[2]), HOSTILE, BASELINE)
    page.goto("about:blank")
    page.go_back()
    shows(page, HOSTILE, BASELINE)
    page.go_back()
    page.go_back()
    shows(page, "shops", "net")
    page.go_forward()
    page.reload()
    shows(page, HOSTILE, "net")


def test_terms_axes_and_curves_are_explained_where_they_stand(visit, report):
    page = visit(report)
    expect(page.locator("#ranking .terms")).to_contain_text("Mean absolute scaled error")
    expect(page.locator("#ranking .terms")).to_contain_text("Repeats the last season")
    headings = page.locator("#leaderboard thead th").all_inner_texts()
    assert len(set(headings)) == len(headings)
    expect(page.locator("main")).not_to_contain_text("pairings")
    expect(page.locator("#fit")).to_contain_text("less is better")
    expect(page.locator("#forecast-chart svg")).to_contain_text("loaves")
    expect(page.locator("#steps-chart svg")).to_contain_text("Error (mase)")
    expect(page.locator("#curves-caption")).to_contain_text("the loss may jump")
    expect(page.locator("#heat-map .best").first).not_to_have_css("box-shadow", "none")
    (other := page.locator("#heat-map button:not(.best)").first).hover()
    expect(other).to_have_css("box-shadow", "none")


def test_on_a_phone_in_the_dark_nothing_sticks_out_or_glares(visit, report):
    page = visit(report, **PHONE, color_scheme="dark")
    expect(page.locator("#curves-chart svg")).to_be_visible()
    assert overflowing(page) == []
    expect(page.locator("#forecast-chart svg")).to_have_css("background-color", "rgb(22, 27, 35)")
    expect(page.locator(".card").first).to_have_css("background-color", "rgb(22, 27, 35)")
    expect(page.locator(".scroll:has(#leaderboard) + .hint")).to_be_visible()
    page.locator("#forecast .chart").tap(position={"x": 300, "y": 30})
    expect(page.locator("#forecast .tip")).to_contain_text(re.compile(r"Actual: .*net: ", re.S))


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Twenty-four models, of which all but the baseline are nearly alike."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("crowded"))
        experiment = Experiment(walks("a", horizon=2), walks("b", horizon=2))
        experiment.enter(BASELINE, 1, noise="same", seconds=0.01)
        for at in range(23):
            experiment.enter(f"model-{at}", 0.5 + at / 1000, noise="same", seconds=50 + at % 3)
        experiment.result.save("report.html")
    return folder / "report.html"


@pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_leaders_do_not_overprint_and_paper_cuts_nothing_off(visit, crowded, screen):
    page = visit(crowded, **screen)
    labels = page.locator("#time-chart .role-mark text")
    expect(labels.get_by_text("model-2", exact=True)).to_be_visible()
    boxes = labels.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")
    assert len(boxes) >= 24 + 3
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) <= 0
    expect(page.locator("#forecast-chart svg")).to_be_visible()
    to_paper(page)
    assert overflowing(page) == []


def test_the_command_of_a_board_from_several_runs_repeats_it_in_an_empty_folder(cli, visit):
    (home := Path("home").absolute()).mkdir()
    months = pd.date_range("2020-01-01", periods=36, freq="MS")
    rows = [(m, r, r + s, ord(s) + m.month) for r in "NS" for s in "ab" for m in months]
    pd.DataFrame(rows, columns=["month", "region", "shop", "y"]).to_csv(home / "s.csv", index=False)
    (home / "own.py").write_text("def last(y, horizon):\n    return [y[-1]] * horizon\n")
    shared = {"store": home / "store", "jobs": 1}
    fb.run(["drift", f"{home}/own.py:last"], "airline", horizon=3, end="1958-06", **shared)
    fb.run("drift", data=home / "s.csv", hierarchy="region/shop", horizon=2, **shared)
    outputs = ["-o", home / "board.html", "-o", home / "scores.csv"]
    cli("leaderboard", "--store", home / "store", "--metric", "mae", *outputs)
    assert str(home.parent) not in (home / "board.html").read_text(encoding="utf-8")

    page = visit(home / "board.html", "#dataset=s")
    expect(page.locator("#forecast-title")).to_have_text("(all)/(all)")
    page.locator(".below").get_by_role("link", name="S/").click()
    expect(page.locator(".below tbody th")).to_have_text(["S/Sa", "S/Sb"])
    page.locator(".above a").click()
    expect(page.locator("#forecast-title")).to_have_text("(all)/(all)")

    for name in ("s.csv", "own.py"):  # as the page asks
        shutil.copy(home / name, name)
    *runs, last = (shlex.split(line)[1:] for line in page.inner_text("#command").splitlines())
    for words in [*runs, [*last, "-o", "again.csv"]]:
        cli(*words)
    first, again = (
        pd.read_csv(name).set_index(["dataset", "model"])["mae"].to_dict()
        for name in (home / "scores.csv", "again.csv")
    )
    first["airline", "own.py:last"] = first.pop(("airline", "home/own.py:last"))  # it has moved
    assert again == first
    assert Path("report.html").exists()


@pytest.mark.parametrize("baseline_fails", [False, True])
def test_a_result_with_no_score_still_makes_a_page(visit, baseline_fails):
    experiment = Experiment(task_of("flat", np.ones((1, 20)), horizon=2))
    (experiment.fail(BASELINE) if baseline_fails else experiment.enter(BASELINE, 0)).result.save(
        "r.html"
    )
    page = visit("r.html")
    expect(page.locator("#verdict")).to_contain_text("nothing to rank")
    expect(page.locator("#forecast-chart svg")).to_have_count(0 if baseline_fails else 1)


def page_size(tasks, models):
    experiment = Experiment(*tasks).enter(BASELINE, 1)
    for number in range(1, models):
        experiment.enter(f"model{number}", 1)
    experiment.result.save("report.html")
    return Path("report.html").stat().st_size


def test_past_its_limit_the_page_stops_growing_and_says_what_it_leaves_out():
    few, many = (page_size([walks(series=count, horizon=3)], 2) for count in (2_000, 100_000))
    assert many < 1.02 * few < LIMIT
    assert "Of 100,000 series, this page lists 2,000" in Path("report.html").read_text("utf-8")


@pytest.mark.acceptance
def test_the_page_of_many_long_backtests_stays_small():
    assert (
        page_size([walks(f"set{at}", 8, windows=400, length=500) for at in range(25)], 20) < LIMIT
    )


@pytest.mark.acceptance
def test_the_page_for_the_whole_catalogue_is_small_and_every_dataset_draws(cli, visit):
    cli("run", "--all", "-o", "report.html")
    assert Path("report.html").stat().st_size < LIMIT
    page = visit("report.html")
    for name in page.locator("#dataset option").all_text_contents():
        page.select_option("#dataset", label=name)
        expect(page.locator("#forecast-chart svg")).to_be_visible()
