from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import forecast_bench as fb
from tests.evaluations import BASELINE, Experiment, task_of, walks

HOSTILE = "</script><b>x"
LIMIT = 10_000_000
MONTHS = np.arange("2020-01", "2030-01", dtype="datetime64[M]").astype("datetime64[s]")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    shops = walks("shops", 3, 6, 8, ids=[HOSTILE, "north", "south"], clock=MONTHS, dated=True)
    fit = fb.FitInfo(
        ["AR(1)", "AR(2)", "AR(2)"],
        *np.ones((3, 3)),
        curves={"training": [3, 2, 1], HOSTILE: [3, float("nan"), 2]},
        details={"tuned": {"units": 5}, HOSTILE: HOSTILE},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        experiment = Experiment(shops, walks(HOSTILE, series=12, windows=30)).enter(
            BASELINE, 1, seconds=2
        )
        experiment.enter("net", 0.5, on=["shops"], fit=fit, seconds=90).enter(
            "net", 0.9, on=[HOSTILE]
        )
        experiment.enter(HOSTILE, 2, on=[HOSTILE], seconds=0.1).fail(
            HOSTILE, on=["shops"], cause=HOSTILE
        )
        fb.Result(experiment.evaluation, f"forecast-bench run --data '{HOSTILE}'").save(
            "report.html"
        )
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


def test_the_selectors_change_the_plot_and_names_stay_text(visit, report):
    page = visit(report)
    line = page.locator("#forecast-chart .mark-line path").first
    drawn = {line.get_attribute("d")}
    labels = page.locator("#series option").all_text_contents()
    assert sorted(label.split(":")[0] for label in labels) == ["Best", "Typical", "Worst"]
    assert any(label.endswith(HOSTILE) for label in labels)
    for box, label in [("series", labels[1]), ("model", BASELINE), ("dataset", HOSTILE)]:
        before = line.get_attribute("d")
        page.select_option(f"#{box}", label=label)
        expect(line).not_to_have_attribute("d", before)
        drawn.add(line.get_attribute("d"))
    assert len(drawn) == 4
    page.locator("#heat-map").get_by_role("button", name="failed").click()
    expect(page.locator("#forecast-caption")).to_have_text(f"No forecasts; failed: {HOSTILE}")
    page.locator("#time-chart .role-mark").get_by_text("3", exact=True).hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text(HOSTILE)
    expect(page.locator("#command")).to_contain_text(HOSTILE)
    expect(page.locator("b")).to_have_count(0)


def test_on_a_phone_in_the_dark_nothing_sticks_out_or_glares(visit, report):
    page = visit(report, viewport={"width": 360, "height": 740}, color_scheme="dark")
    expect(page.locator("#curves-chart svg")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#forecast-chart svg")).to_have_css("background-color", "rgb(22, 27, 35)")
    expect(page.locator(".card").first).to_have_css("background-color", "rgb(22, 27, 35)")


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


def test_the_page_does_not_grow_with_the_number_of_series():
    few, many = (page_size([walks(series=count, horizon=3)], 2) for count in (10, 100_000))
    assert many < few + 5_000 < LIMIT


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
