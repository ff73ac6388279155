"""It behaves like a web page."""

import re
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tools.browser import STREAMLIT, serving, visit
from tools.firefox import firefox

expect.set_options(timeout=30_000)


def test_back_and_forward_move_through_pages_lessons_and_jumps(open_page):
    page = open_page("page=inspect&view=map&run=fast")
    stage = page.get_by_test_id("stage")
    page.locator(".area").click()
    expect(page).to_have_url(re.compile("page=watch.*start="))
    page.keyboard.press("m")  # not a jump
    expect(page).to_have_url(re.compile("mode=one-step"))
    page.get_by_role("button", name="Lessons").click()
    for _ in range(2):
        page.keyboard.press("PageDown")  # at once: each must wait for the page that it is meant for
    expect(stage).to_have_attribute("data-lesson", "answer")

    page.go_back()
    expect(stage).to_have_attribute("data-lesson", "question")
    page.go_back()
    expect(stage).to_have_attribute("data-layout", "contents")
    page.go_back()
    expect(page.get_by_role("button", name="One step ahead")).to_have_attribute("aria-pressed", "true")
    page.go_back()
    expect(page.locator(".plot h3").first).to_contain_text("One-step error")
    page.go_forward()
    expect(stage).to_have_attribute("data-layout", "watch")
    expect(page.get_by_label("Run", exact=True)).to_have_value("fast")


@pytest.mark.slow
def test_keys_drive_after_a_menu_was_closed_and_on_a_cyrillic_layout(open_page):
    page = open_page("drive=1&step=0")
    page.get_by_label("Chart", exact=True).click()
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    page.locator("body").dispatch_event("keydown", {"key": "\u0432", "code": "KeyD", "bubbles": True})
    expect(page).to_have_url(re.compile("forced=0:0,1:1"))
    assert "variable" not in page.url


@pytest.mark.slow
def test_a_key_after_a_click_draws_no_frame_across_the_page(open_page):
    page, edge = open_page("page=compare"), {"x": 0, "y": 50, "width": 12, "height": 300}
    before = page.screenshot(clip=edge)
    page.locator(".sentence").click()
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("cost=steps"))
    assert page.screenshot(clip=edge) == before


@pytest.mark.slow
def test_after_a_restart_the_first_click_counts_from_where_the_page_was(browser):
    with browser.new_page() as page:
        with serving() as served:
            visit(page, f"{served.url}?page=inspect")
            page.get_by_role("button", name="Train", exact=True).click()
            expect(page.locator(".diagram h2")).to_have_text("1 · Initialise")
        with serving(port=urlsplit(served.url).port):
            page.get_by_role("button", name="Next phase").click()
            expect(page.locator(".diagram h2")).to_have_text("2 · Act")
            expect(page).to_have_url(re.compile("page=train&moment=1"))


@pytest.mark.slow
def test_streamlits_advertisement_does_not_cover_the_picture(browser, tmp_path, monkeypatch):
    (tmp_path / ".claude").mkdir()  # one of the folders that Streamlit looks for
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))  # so that it finds no browser to open
    desktop = [part.replace("headless=true", "headless=false") for part in STREAMLIT]
    with serving(desktop) as served, browser.new_page() as page:
        card = visit(page, served.url).get_by_test_id("stSkillsNudge")
        expect(card).to_have_count(1)
        expect(card).to_be_hidden()


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("firefox") or shutil.which("firefox-esr")), reason="Firefox is not installed")
def test_it_works_in_firefox(server):
    stage = "[...document.querySelectorAll('*')].map((n) => n.shadowRoot?.querySelector('.stage')).find(Boolean)"
    with firefox() as tab:
        tab.visit(f"{server.url}?page=train&run=paper-slow&moment=66")
        tab.wait_for(f"{stage}?.querySelectorAll('.plot[data-drawn]').length >= 2")
        tab.press("\ue014")  # the right arrow
        tab.wait_for(f"{stage}.querySelector('.diagram h2').textContent.includes('Fit')")
        tab.wait_for(f"{stage}.querySelector('.player').dataset.step > 1")
        tab.press("w")
        tab.wait_for(f"{stage}.dataset.layout == 'watch' && {stage}.querySelector('.player').dataset.step > 9")
        tab.wait_for(f"{stage}.scrollHeight <= innerHeight")
        assert tab.errors == []
