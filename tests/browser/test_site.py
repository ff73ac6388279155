"""The static site, from file:// and from a subfolder."""

import base64
import json
import sys
import zlib
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from core.storage import save
from tools.browser import serving, visit
from visualizer import bundled
from visualizer.cli.publishing import publish
from visualizer.export.tour import KEPT, Tour
from visualizer.pages.lessons.files import lesson_files

expect.set_options(timeout=30_000)
OWN = "# Mine <script>\nLink: ?moment=3\nFile: mine.dreampole\nControls: mode\n"
OWN += "## Predict\n- [x] a\n- [ ] b\n## Explain\n## Try"


def unpacked(path):
    return json.loads(zlib.decompress(base64.b64decode(path.read_text().split('"')[1]), wbits=-15))


@pytest.fixture(scope="module")
def site(dreampole, tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    (folder / "99-mine.md").write_text(OWN)
    save(bundled.run("fast"), folder / "mine.dreampole")
    done = dreampole("site", "--out", folder / "week 9", "--lessons", folder)
    assert done.returncode == 0, done.stderr
    assert "--force" in dreampole("site", "--out", folder / "week 9").stderr
    return folder / "week 9"


@pytest.mark.slow
def test_every_control_leads_somewhere_and_every_lesson_has_its_reveal_and_main_control(site):
    states, revealed = unpacked(site / "views/index.js"), {}
    assert sum(path.stat().st_size for path in site.rglob("*")) < 30e6
    for number, state in enumerate(states):
        view, lesson = state["view"], state["view"]["lesson"] or {"moves": [], "answers": [], "verdict": ""}
        assert (site / f"views/{state['picture']}.js").exists()
        for control in [
            *view["menu"],
            *lesson["moves"],
            *lesson["answers"],
            *(c for row in view["toolbars"] for c in row),
        ]:
            values = [value for value, *_ in control["options"]] or ["null"]
            values = map(str, range(int(control["span"][1]) + 1)) if control["kind"] == "slider" else values
            others = (
                []
                if control["disabled"]
                else [value for value in values if value != str(control["value"]).removesuffix(".0")]
            )
            assert all(state["exits"][control["id"]][value][0] != number for value in others), (
                view["link"],
                control["id"],
            )
        if lesson["verdict"]:
            revealed[lesson["moves"][0]["value"]] = [control["id"] for row in view["toolbars"] for control in row]
    assert set(revealed) == set(lesson_files(site.parent))
    assert [name for name, controls in revealed.items() if not controls] == [
        "9-pace",
        "12.2-rollouts",
    ]  # they have none in the app


@pytest.mark.slow
def test_its_pictures_are_the_apps(site, session_at):
    for state in unpacked(site / "views/index.js")[:60]:
        view, picture = (
            session_at(state["view"]["link"]).view(whole=True),
            unpacked(site / f"views/{state['picture']}.js"),
        )
        assert state["view"]["sentence"] == view.sentence
        assert not view.player or picture["player"]["sentences"] == list(view.player.sentences)


@pytest.mark.slow
def test_it_plays_and_teaches_from_a_file(site, open_page):
    page = open_page((site / "index.html").as_uri())
    expect(page.get_by_test_id("player")).not_to_have_attribute("data-step", "0")
    page.keyboard.press("[")
    expect(page.locator(".slider .reading")).to_contain_text("after training episode 33 ")
    page.get_by_role("button", name="Train", exact=True).click()
    for title in ("2 · Act", "3a · Learn"):
        page.get_by_role("button", name="Next phase").click()
        expect(page.locator(".diagram h2")).to_contain_text(title)
    page.get_by_role("button", name="Lessons").click()
    page.get_by_role("button", name="99. Mine <script>").click()
    page.keyboard.press("2")
    expect(page.locator(".verdict")).to_contain_text("Not quite")
    page.keyboard.press("m")
    expect(page.get_by_role("button", name="One step ahead")).to_have_attribute("aria-pressed", "true")
    page.go_back()
    expect(page.get_by_test_id("stage")).to_have_attribute("data-lesson", "question")
    expect(page.locator("h1")).to_have_text("99. Mine <script>")


@pytest.mark.slow
def test_a_link_into_it_works_from_a_subfolder_on_an_old_phone(site, old_iphone):
    command = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "--directory", str(site.parent)]
    with serving(command) as served:
        page = visit(old_iphone, f"{served.url}week%209/?page=lessons&lesson=2-compounding")
        expect(page.locator("h1")).to_contain_text("2. ")


@pytest.mark.slow
def test_any_sensible_link_opens_the_nearest_view_and_says_if_it_is_another(site, open_page):
    page = open_page((site / "index.html").as_uri())

    def follow(link, opens, missing=""):
        handled = page.get_by_test_id("stage").get_attribute("data-handled")
        page.evaluate("(link) => { history.pushState(null, '', link); dispatchEvent(new Event('popstate')); }", link)
        expect(page.get_by_test_id("stage")).not_to_have_attribute("data-handled", handled)
        page.wait_for_function("(link) => location.search == link", arg=opens)
        assert page.locator(".notice").text_content() == (
            missing and f"This site has no view with {missing}, so this is the nearest one."
        )

    train = "page=train&run=paper-slow&moment="
    follow("?page=lessons", "?page=lessons")
    follow("?fbclid=x&lesson=3-coverage&present=0&page=Lessons", "?page=lessons&lesson=3-coverage")
    follow("?cost=episodes&group=pace&page=compare", "?page=compare&group=pace")
    follow("?page=train&moment=2&run=mine", f"?{train}2", "run=mine")
    follow("?page=lessons&lesson=lost", "?page=lessons", "lesson=lost")
    links = [state["view"]["link"] for state in unpacked(site / "views/index.js")]
    last = max(int(link.split("=")[-1]) for link in links if link.rstrip("0123456789") == train)
    follow("?page=train&moment=99999", f"?{train}{last}", "moment=99999")
    for link in links[1::97]:
        follow("?" + "&".join(reversed(link.split("&"))), f"?{link}")


def test_a_site_of_the_first_few_views_opens_and_plays(open_page, tmp_path, monkeypatch):
    monkeypatch.setitem(KEPT, "watch", ("seed",))
    monkeypatch.setattr(Tour, "_stop", lambda self, place, stop=Tour._stop: only_watch(stop(self, place)))
    monkeypatch.setattr("visualizer.cli.publishing.tune_process", lambda: None)
    publish(tmp_path, None, force=False)
    page = open_page((tmp_path / "index.html").as_uri(), offline=True)
    expect(page.get_by_test_id("player")).to_have_attribute("data-playing", "true")
    before = page.url
    page.get_by_role("button", name="Another start").click()
    expect(page).not_to_have_url(before)


def only_watch(stop):
    return replace(stop, exits={"seed": stop.exits["seed"]})
