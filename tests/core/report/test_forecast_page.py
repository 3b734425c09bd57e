import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import forecast_bench as fb
from forecast_bench.report.html import forecast_page
from tests.core.report.pages import DESKTOP, PHONE, overflowing, to_paper

MARKUP = "</script><b>x"
MONTHS = pd.date_range("2019-01-01", periods=63, freq="MS")
SHOPS = [("North", MARKUP), ("North", "Köln"), ("South", "Rome"), ("South", "Bari")]


def sales():
    """Twice as much under a promotion, with three months of plan and a typing error in Rome."""
    random, steps = np.random.default_rng(0), np.arange(len(MONTHS))
    promo = (steps % 5 == 1).astype(int)
    frames = []
    for size, (region, shop) in enumerate(SHOPS, 1):
        units = 100 * size * (1 + 0.2 * np.sin(steps * np.pi / 6)) * 2.0**promo
        units = (units * random.lognormal(0, 0.02, len(steps))).round()
        units[-3:], units[50] = np.nan, 31_000 if shop == "Rome" else units[50]
        columns = {"month": MONTHS, "region": region, "shop": shop, "promo": promo, "units": units}
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forecast")
    files = {"output": folder / "next.html", "plot": folder / "plot.html"}
    table = fb.forecast(
        sales(),
        3,
        "ridge",
        id="shop",
        target="units",
        known="promo",
        save=folder / "model",
        **files,
    )
    return table, *files.values()


def cells(page, label):
    rows = page.get_by_role("table", name=label, exact=True).locator("tbody tr:visible")
    expect(rows.first).to_be_visible()
    return [row.split("\t") for row in rows.all_inner_texts()]


def test_a_series_is_found_by_name_and_explained(visit, made):
    table, path, _ = made
    page = visit(path)
    expect(page.locator(".series h3")).to_have_text(MARKUP)
    effects = fb.load(path.with_name("model")).effects().set_index("name")
    expect(page.locator("#summary")).to_contain_text(effects["text"]["promo"])
    page.get_by_role("searchbox").fill("koln")
    assert [row[0] for row in cells(page, "Series")] == ["Köln"]
    page.get_by_role("searchbox").fill("rome")
    page.keyboard.press("Enter")
    expect(page.locator(".series h3")).to_be_focused()
    shown = np.array(cells(page, "Forecast"))
    own = table[table["unique_id"] == "Rome"]
    assert shown[:, 0].tolist() == ["2024-01-01", "2024-02-01", "2024-03-01"]
    assert shown[:, 1:].astype(float) == pytest.approx(
        own[["forecast", "q0.1", "q0.9", "q0.025", "q0.975"]].to_numpy(), abs=0.0501
    )
    expect(page.locator(".why")).to_contain_text(re.compile(r"promo: adds [^(]*\(2024-02-01"))
    page.get_by_text("The parts, month by month").click()
    parts = np.array(cells(page, "Parts"))[:, 1:].astype(float)
    assert parts[:, 1:].sum(axis=1) == pytest.approx(parts[:, 0], abs=0.3)
    expect(page.locator(".accuracy")).to_contain_text(re.compile(r"off by [\d.]+ on average"))
    assert ["2023-03-01", "31,000"] in [row[:2] for row in cells(page, "Unusual values")]
    expect(page.locator(".chart svg")).to_contain_text("units")
    expect(page.locator(".chart svg")).not_to_contain_text("30,000")  # it would flatten the rest
    page.reload()
    expect(page.locator(".series h3")).to_have_text("Rome")
    page.go_back()
    expect(page.locator(".series h3")).to_have_text(MARKUP)
    expect(page.locator("b")).to_have_count(0)


@pytest.mark.parametrize("which", [1, 2], ids=["output", "plot"])
def test_on_a_phone_it_fits_is_dark_and_answers_a_finger(visit, made, which):
    page = visit(made[which], **PHONE, color_scheme="dark")
    chart = page.locator(".chart").first
    expect(chart.locator(".mark-line path").first).to_have_css("stroke", "rgb(106, 166, 255)")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 18, 24)")
    assert overflowing(page) == []
    chart.tap(position={"x": chart.bounding_box()["width"] - 3, "y": 250})
    expect(chart.locator(".tip")).to_contain_text(re.compile(r"2024-03-01\s+Forecast: \d"))
    expect(chart.locator(".tip")).to_be_in_viewport(ratio=1)
    expect(page.locator("#finder .hint")).to_be_visible()


def test_the_plot_has_every_chart_with_a_table_and_answers_the_keyboard(visit, made):
    page = visit(made[2], **DESKTOP)
    expect(page.locator(".chart svg")).to_have_count(4)
    expect(page.locator("#finder .hint")).to_be_hidden()
    page.locator(".chart[tabindex]").first.focus()
    expect(page.locator(".tip").first).to_contain_text("2024-01-01")
    page.keyboard.press("ArrowLeft")
    last = sales().dropna().query("shop == @MARKUP")["units"].iloc[-1]
    expect(page.locator(".tip").first).to_have_text(f"2023-12-01 Actual: {last:.0f}")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert len(cells(page, "Forecast")) == 3


def test_on_paper_all_series_are_whole_and_in_dark_ink(visit, made):
    page = visit(made[1], **DESKTOP, color_scheme="dark")
    page.get_by_label("Show them together").check()
    expect(page.locator(".chart svg")).to_have_count(4)
    to_paper(page)
    assert overflowing(page) == []
    expect(page.locator(".mark-line path").first).to_have_css("stroke", "rgb(31, 102, 208)")
    expect(page.get_by_role("table", name="Parts").first).to_be_visible()


def test_a_reader_goes_from_the_total_down_to_its_parts_and_back(visit):
    fb.forecast(sales(), 3, "naive", hierarchy="region/shop", target="units", output="next.html")
    page = visit("next.html")
    expect(page.locator(".series h3")).to_have_text("(all)/(all)")
    total = float(cells(page, "Forecast")[0][1].replace(",", ""))
    regions = cells(page, "Its parts by region")
    assert [row[0] for row in regions] == ["North/(all)", "South/(all)"]
    assert sum(float(row[1]) for row in regions) == pytest.approx(total, abs=0.6)
    page.locator(".below").get_by_role("link", name="South").click()
    shops = cells(page, "Its parts by region/shop")
    assert sorted(row[0] for row in shops) == ["South/Bari", "South/Rome"]
    page.locator(".above").get_by_role("link").click()
    expect(page.locator(".series h3")).to_have_text("(all)/(all)")


def test_fiscal_periods_and_chosen_quantiles_keep_their_names(visit):
    periods = [f"FY{year} Q{quarter}" for year in range(2020, 2025) for quarter in (1, 2, 3, 4)]
    frame = pd.DataFrame({"period": periods, "cost": np.arange(20.0)})
    table = fb.forecast(frame, 2, "naive", quantiles=[0.98], output="next.html")
    page = visit("next.html")
    expect(page.locator(".chart svg")).to_contain_text("FY2022")
    first = cells(page, "Forecast")[0]
    assert (first[0], float(first[-1])) == ("FY2025 Q1", round(table["q0.98"][0], 2))


def test_past_its_limit_a_page_keeps_the_largest_series_and_says_so(monkeypatch):
    monkeypatch.setattr(forecast_page, "MOST_SERIES", 2)
    options = {"id": "shop", "target": "units", "series": ["Bari", "*o*", "K*", "<*"]}
    fb.forecast(sales(), 3, "naive", plot="plot.html", **options)
    text = Path("plot.html").read_text(encoding="utf-8")
    held = json.loads(re.search(r'id="data">(.*?)</script>', text)[1])["series"]
    assert [one["name"] for one in held] == ["Bari", "Rome"]
    assert "room for 2 of the 4 series" in text
