"""The first screen as it is painted, and every page against WCAG 2.2 AA."""

import pytest
from playwright.sync_api import expect

from tools.browser import follow
from visualizer.paths import ROOT

expect.set_options(timeout=30_000)
AXE = ROOT / "node_modules/axe-core/axe.min.js"
STANDARDS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
VIOLATIONS = """async (values) => (await axe.run(document, { runOnly: values })).violations
  .flatMap(({ id, nodes }) => nodes.map(({ html, any }) => `${id}: ${html.slice(0, 120)} ${any[0]?.message ?? ""}`))"""
LINKS = [
    "run=paper&moment=67&drive=1",
    "run=mpc-pendulum&moment=12",
    "page=train&moment=65",
    "page=train&moment=67&code=1",
    "page=train&moment=89",
    "page=inspect&view=terminal",
    "page=train&run=maze-sweeping&moment=2&move=1&cell=25",
    "page=train&run=pixels&moment=7",
    "run=pixels&drive=1",
    "page=compare&group=slow",
    "page=train&run=mbpo&moment=20",
    "page=lessons",
    "page=lessons&lesson=0-why",
    "page=lessons&lesson=4-balancing&answer=1",
    "run=mcts&moment=30&decision=5&simulation=16",
]
STILL = {"reduced_motion": "reduce"}


@pytest.mark.skipif(not AXE.exists(), reason="axe-core is not installed: run npm ci")
@pytest.mark.parametrize("scheme", ["light", pytest.param("dark", marks=pytest.mark.slow)])
def test_no_page_breaks_wcag(open_page, scheme):
    page = open_page(color_scheme=scheme, **STILL)
    page.evaluate(AXE.read_text(encoding="utf-8"))
    rules = STANDARDS if scheme == "light" else ["color-contrast", "link-in-text-block"]  # only the colours differ
    found = {"": page.evaluate(VIOLATIONS, rules)}
    found |= {link: follow(page, link).evaluate(VIOLATIONS, rules) for link in LINKS}
    assert {link: faults for link, faults in found.items() if faults} == {}


def test_the_first_screen_has_at_most_14_controls_and_explains_its_terms(open_page):
    page = open_page(**STILL)
    controls = page.locator("button:visible, select:visible, input:visible, a:visible")
    assert controls.filter(has_not_text="Skip to main content").count() <= 14  # that link shows only on Tab
    expect(page.locator(".event-names")).to_have_text("they divergereal fall")
    page.locator(".intro .term", has_text="world model").click()
    expect(page.locator(".definition")).to_contain_text("predicts what an action will do")
    page.get_by_role("button", name="More controls").click()
    expect(page.get_by_role("button", name="Take the controls")).to_be_visible()
    page.go_back()
    expect(page.locator(".intro")).to_be_visible()


def test_a_lessons_chart_is_readable_on_a_phone(open_page):
    page = open_page("page=lessons&lesson=9-pace&answer=1", (375, 740), **STILL)
    assert page.locator(".area").bounding_box()["height"] > 180
