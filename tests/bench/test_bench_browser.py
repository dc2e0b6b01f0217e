"""The report in headless Chromium, on results with crashes, timeouts and two machines."""

import os
import re
import shutil

import numpy as np
import pytest
from made_up import row, saved

from setmember.bench.report import write_report

CHINESE = "一个名字很长的求解器" * 3
LONG = "a_solver_with_a_very_long_name_" * 2
MARKUP = "<img src=x onerror=alert(1)></script>, {{ 7*7 }}"
SIZES = range(1000, 9000, 1000)
NAMES = ["quick", "twin", "crashy", "slow", f"{LONG}1", f"{LONG}2", CHINESE, MARKUP]
NAMES += [f"other{k}{path}" for k in range(3) for path in ("", ":plain")]
A4_WITHIN_MARGINS = round((210 - 2 * 12) / 25.4 * 96)


def results():
    rng = np.random.default_rng(0)
    for place, name in enumerate(NAMES):
        for n, seed in ((n, seed) for n in SIZES for seed in range(2)):
            time = 1e-7 * n * 2.0**place * rng.uniform(0.99, 1.01)
            fields = {
                "family": "f",
                "n": n,
                "seed": seed,
                "command": f"setmember bench --case n{n}",
            }
            if name == "crashy" and n == 3000:
                yield row(name, f"n{n}", None, "failed", message=f"signal 11 {MARKUP}", **fields)
            elif name == "slow" and n > 6000:
                yield row(name, f"n{n}", None, "timeout", message="Stopped at 10 s.", **fields)
            else:
                gap = float(name == "other0" and n == 2000)
                fields |= {"error": 3 / n, "distance": gap, "deviation": {"0": [gap]}, "theta": {}}
                fields |= {"iterations": 1234, "peak_memory": 1e3 * n * place, "violation": 1e-11}
                fields |= {"error_ratio": 1.01, "solver_seconds": 1e-8 * n / (1 + place)}
                yield row(name, f"n{n}", time, **fields)
    yield from (row(name, "far", 1.0 + k, host="there") for k, name in enumerate(NAMES[:2]))


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    from playwright.sync_api import sync_playwright

    path = write_report(saved(tmp_path_factory.mktemp("report"), results()), for_papers=False)
    with sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        context = browser.new_context(
            offline=True, permissions=["clipboard-read", "clipboard-write"]
        )
        page, complaints = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", complaints.append)
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on(
            "request", lambda asked: asked.url != path.as_uri() and complaints.append(asked.url)
        )
        page.goto(path.as_uri())
        yield page, complaints


@pytest.fixture
def page(opened):
    page, complaints = opened
    yield page
    assert complaints == []
    page.emulate_media(media="screen", color_scheme="light")
    page.set_viewport_size({"width": 1280, "height": 720})
    page.evaluate("one('#controls').reset(); one('#contest').selectedIndex = 0")
    page.evaluate("offerPair(); refresh()")


def texts(page, selector):
    return page.locator(f"{selector} >> visible=true").all_inner_texts()


def beyond_the_right_edge(page):
    return page.evaluate(
        """all('th, td, pre, li, p, h1, label, select, .main-svg')
           .filter(each => each.getBoundingClientRect().right > innerWidth + 0.5)
           .map(each => each.textContent)"""
    )


def overprinted_ticks(page):
    return page.evaluate(
        """all('.plot').flatMap(plot => {
             const boxes = all('.xtick text', plot).map(tick => tick.getBoundingClientRect());
             return boxes.filter((box, k) => k && box.left < boxes[k - 1].right + 2);
           }).length"""
    )


def test_it_opens_with_who_won_and_names_stay_text(page):
    assert page.inner_text("body").startswith("quick won at estimating Θ on the suite made-up")
    assert "2 machines" in page.inner_text("body")
    assert {CHINESE, MARKUP} <= set(texts(page, ".ranking tbody th"))
    assert page.locator("img").count() == 0
    legend = page.locator("#growth .legend").last.locator("li").all_inner_texts()
    assert sorted(legend) == sorted(f"{name} (slope -1.00)" for name in NAMES)


def test_choosing_backends_changes_every_table_and_chart(page):
    page.click("#choose-none")
    for name in ("crashy", MARKUP):
        page.get_by_label(name).check()
    assert texts(page, ".ranking tbody th") == [MARKUP, "crashy"]
    assert texts(page, "#case-table thead th") == ["case", MARKUP, "crashy"]
    assert texts(page, "#agreement-table tbody th") == [MARKUP, "crashy"]
    assert page.evaluate("all('.plot').map(plot => plot.data.length)") == [4] * 4
    assert len(texts(page, "summary")) == 2


def test_two_side_by_side_the_other_clock_the_other_machine_and_sorting(page):
    page.select_option("#first", "quick")
    page.select_option("#second", "slow")
    said = re.match(
        r"slow takes (\S+) times as long as quick.* 12 of 16", texts(page, "#pair-table p")[0]
    )
    assert float(said[1]) == pytest.approx(8, 0.02)
    page.get_by_label("the solver's own time").check()
    assert page.inner_text("h1").startswith("other2:plain won")
    table = page.locator(".ranking >> visible=true").first
    for first in ("slow", "other2:plain"):
        table.get_by_role("button", name="solved").click()
        assert table.locator("tbody th").first.inner_text() == first
    page.select_option("#contest", index=1)
    assert texts(page, "#case-table tbody tr") == ["far\t1 s ‡\t2 s ‡"]


def test_a_failed_cell_leads_to_its_reason_and_its_command_is_copied(page):
    page.locator("#case-table").get_by_text("2/2 failed").click()
    assert texts(page, ":target pre")[0] == f"signal 11 {MARKUP}"
    page.click(":target .copy")
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == "setmember bench --case n3000"
    [note] = texts(page, "#agreement-table p")
    assert re.fullmatch(r"other0 differs from .* on n2000, n2000-seed1\.", note)


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.wait_for_function("() => all('.main-svg').every(each => each.clientWidth < 360)")
    page.evaluate("all('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert (beyond_the_right_edge(page), overprinted_ticks(page)) == ([], 0)
    sizes = "all('body *').map(each => parseFloat(getComputedStyle(each).fontSize))"
    assert min(page.evaluate(sizes)) >= 12
    assert len(texts(page, ".ranking td:not(:empty)")) > 9 * len(NAMES)


def test_every_column_is_printed_on_a4(page):
    on_screen = texts(page, "th")
    page.set_viewport_size({"width": A4_WITHIN_MARGINS, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert (beyond_the_right_edge(page), overprinted_ticks(page)) == ([], 0)
    assert texts(page, "th") == on_screen
    assert set(texts(page, "#case-table thead th")) == {"case", *NAMES}
    assert f"signal 11 {MARKUP}" in texts(page, "pre")
    page.evaluate("dispatchEvent(new Event('afterprint'))")


def test_it_follows_dark_mode(page):
    page.emulate_media(color_scheme="dark")
    page.wait_for_function("() => one('.xtick text').style.fill === 'rgb(227, 231, 237)'")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 29)"
