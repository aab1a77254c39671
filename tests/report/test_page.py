import re
import shutil

import pytest
from playwright.sync_api import sync_playwright
from saved_cases import CASES, PAIRS, X

import exactune as et
from exactune.alignment import Aligner
from exactune.pricing import ItemPrices

CHROMIUM = shutil.which("chromium")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium to open the page"),
]
HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report, which must cause no message, dialog or request."""
    page, events, path = browser.new_page(), [], tmp_path / "page.html"
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(happened))
    page.on(
        "request", lambda sent: sent.url.startswith(("data:", path.as_uri())) or events.append(sent)
    )

    def open_report(source):
        source.report(path)
        assert path.stat().st_size < 5_000_000
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert events == []


def point_at(page, u, v, action="hover"):
    panel = page.locator(".panel").first
    box = panel.bounding_box()
    getattr(panel, action)(position={"x": u * box["width"], "y": (1 - v) * box["height"]})
    setting, score = page.locator("output").first.inner_text().rsplit(": ", 1)
    pairs = (item.rsplit("=", 1) for item in setting.split(", "))
    return {name: float(value) for name, value in pairs}, score.split()[1]


@pytest.mark.parametrize("name", CASES)
def test_the_pointer_reads_the_score(opened, name):
    family, examples, options, _ = CASES[name]
    result = et.tune(family, examples, **options)
    page = opened(result)
    assert "Proved optimal" in page.locator(".verdict").inner_text()
    # Cuts rise, so their map lies above the diagonal.
    params, shown = point_at(page, 0.33, 0.61 if name == "cut_points" else 0.21)
    score = et.evaluate(family, examples, params, weights=options.get("weights"))
    assert float(shown.strip("%")) == pytest.approx(score * (100 if "%" in shown else 1), rel=0.02)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("verb", [et.tune, et.partition])
def test_a_click_shows_the_alignment(opened, verb):
    page = opened(verb(Aligner(), PAIRS[:1]))
    cells, seen = et.partition(Aligner(), PAIRS[:1]), set()
    for u, v in [(0.02, 0.03), (0.8, 0.8)]:
        params, _ = point_at(page, u, v, "click")
        seen.add(rows := cells.at(params).outcome.alignment)
        assert page.locator("#region").inner_text().split()[-2:] == list(rows)
    assert len(seen) == 2


def test_a_hostile_name_is_text(opened):
    page = opened(et.tune(ItemPrices([HOSTILE, "b"], demand="unit"), [[3, 1], [2, 5]]))
    assert HOSTILE in page.locator(".verdict").inner_text()
    assert HOSTILE in point_at(page, 0.5, 0.5)[0]
    assert page.locator("img").count() == 1


@pytest.mark.parametrize("name", ["linkage", "mixed_metric"])
def test_the_code_on_the_page_uses_the_answer(opened, name):
    family, examples, options, (_, how) = CASES[name]
    result = et.tune(family, examples, **options)
    page = opened(result)
    assert re.search(r"held out.*stable", page.locator("table").first.inner_text(), re.S)
    exec(page.locator(".code").inner_text(), variables := {"X": X, "k": 3})
    assert list(variables["labels"]) == list(result.apply(X, params=result.advice().params, **how))


def test_a_long_table_is_folded_until_it_is_asked_for(opened):
    items = [f"item{n}" for n in range(14)]
    page = opened(et.tune(ItemPrices(items, demand="additive"), [range(1, 15), range(3, 17)]))
    table = page.locator(".fold:has(details)").first
    assert table.locator("tr:visible").count() == 11
    table.locator("summary").click()
    assert table.locator("tr:visible").count() == table.locator("tr").count() > 14
