"""iOS 15, as nearly as Chromium can play it. A vote from such a phone is in test_classroom.py."""

import base64
import random
import re
import zlib

import pytest
from playwright.sync_api import expect

from tools.browser import visit
from visualizer.export import Figure, export
from visualizer.export.documents import packed
from visualizer.player.payload import PLAYER

expect.set_options(timeout=30_000)


@pytest.mark.slow
def test_every_page_the_help_and_a_form_work(old_iphone, server):
    scripts = []
    old_iphone.on("response", lambda response: "/static/js/" in response.url and scripts.append(response))
    page = visit(old_iphone, f"{server.url}?page=train&moment=67&code=1&fbclid=x&utm_source=mail")
    expect(page.locator(".code .lit").first).to_be_visible()
    expect(page.locator(".message")).to_be_hidden()
    page.get_by_label("Help").first.click()
    page.get_by_role("button", name="Close").click()
    expect(page.locator(".help")).to_be_hidden()
    for name in ("Watch", "Inspect", "Compare"):
        page.get_by_role("button", name=name, exact=True).click()
        expect(page.locator(f"[data-layout={name.lower()}] .plot[data-drawn] canvas").first).to_be_visible()
    page.get_by_role("button", name="New run…").click()
    expect(page.get_by_role("dialog").get_by_role("button", name="Start training")).to_be_visible()
    # Syntax cannot be taken from Chromium, so it is looked for.
    assert len(scripts) > 3
    assert [script.url for script in scripts if re.search(r"static\{|\(\?<[=!]", script.text())] == []


def test_an_export_plays(old_iphone, session_at, tmp_path):
    (path := tmp_path / "page.html").write_bytes(export(Figure.of(session_at("run=paper")), "html"))
    page = visit(old_iphone, path.as_uri())
    expect(page.get_by_test_id("player")).to_have_attribute("data-step", re.compile(r"[1-9]\d"))
    expect(page.locator(".plot[data-drawn] canvas")).to_have_count(3)


def test_the_player_unpacks_every_kind_of_block(context):
    noise = "".join(random.Random(0).choices("abcdefgh θ→🙂\n", k=40_000))
    texts = ["", "θ", "a" * 70_000, noise + noise[-9000:], (PLAYER / "stage.js").read_text(encoding="utf-8")]
    stored = base64.b64encode(zlib.compress(noise.encode(), 0, wbits=-15)).decode()
    module = "data:text/javascript;base64," + base64.b64encode((PLAYER / "unpack.js").read_bytes()).decode()
    unpack = "async ([module, all]) => all.map((await import(module)).unpack)"
    with context.new_page() as page:
        assert page.evaluate(unpack, [module, [stored, *(packed(text.encode()) for text in texts)]]) == [noise, *texts]
        with pytest.raises(Exception, match="damaged"):
            page.evaluate(unpack, [module, [packed(noise.encode())[:400]]])
