"""A teacher and an old phone, behind real nginx in a subfolder, with the set-up that the manual gives."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
import segno
from playwright.sync_api import expect

from tools.browser import APP, free_port, listening, serving, visit
from visualizer.paths import ROOT

expect.set_options(timeout=30_000)
NGINX_PROGRAM = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
NGINX = """daemon off; master_process off; pid {0}/pid; events {{}}
http {{ access_log {0}/access.log; {1} server {{ listen 127.0.0.1:{2}; {3} }} }}"""


@contextmanager
def nginx(folder, port, upstream, until):
    location = (ROOT / "examples/nginx.conf").read_text().replace("8501", str(upstream))
    scratch = " ".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(NGINX.format(folder, scratch, port, location))
    with subprocess.Popen([NGINX_PROGRAM, "-e", "stderr", "-c", folder / "nginx.conf"]) as process:
        try:
            until(lambda: listening(port))
            yield
        finally:
            process.kill()


def click(page, name):
    page.get_by_role("button", name=name).first.click()


@pytest.mark.slow
@pytest.mark.skipif(not NGINX_PROGRAM, reason="nginx is not installed")
def test_a_lesson_behind_nginx_with_a_vote_a_post_and_a_kill(browser, old_iphone, tmp_path, until):
    front, back = free_port(), free_port()
    address = f"http://class.localhost:{front}/dreampole/"  # Chromium takes any such name for loopback
    options = {"after_port": ["--classroom", "--public-url", address], "port": back, "data": tmp_path / "data"}
    with nginx(tmp_path, front, back, until), browser.new_page(reduced_motion="reduce") as teacher:
        phone = old_iphone
        phone.emulate_media(reduced_motion="reduce")
        from_0_2 = {"name": "dreampole", "value": "5" * 32, "domain": "class.localhost", "path": "/dreampole"}
        phone.context.add_cookies([from_0_2 | {"sameSite": "Strict"}])
        with serving(APP, **options) as served:
            assert {link.laddr.ip for link in served.process.net_connections() if link.status == "LISTEN"} == {
                "127.0.0.1"
            }
            shared, link = re.findall(r"http://class\S+", served.log.read_text())
            secret = link.removeprefix(f"{address}#teacher=")
            assert (shared, len(secret)) == (address, 32)
            visit(teacher, link).get_by_text("You are the teacher").wait_for()
            click(teacher, "Lessons")
            click(teacher, "1. A world model")
            click(teacher, "Present")
            code = segno.make(address, micro=False).svg_data_uri(light="white", border=3, omitsize=True)
            expect(teacher.get_by_alt_text("QR code")).to_have_attribute("src", code)

            phone.goto(f"data:text/html,<a href={address}>A link on another site</a>")
            phone.get_by_role("link").click()
            phone.locator(".answers button").nth(1).dblclick()
            (cookie,) = (cookie for cookie in phone.context.cookies() if cookie["name"] == "dreampole")
            assert cookie.items() >= (from_0_2 | {"httpOnly": True}).items()
            expect(teacher.locator(".tally")).to_have_text("1 vote")
            expect(phone.locator(".tally")).to_contain_text("Your vote is counted")
            click(teacher, "Reveal")
            for page in (teacher, phone):
                expect(page.locator(".votes .reading").nth(1)).to_have_text("1")

            click(phone, "Compare")
            click(phone, "New run…")
            click(phone, "Start training")
            expect(phone.locator(".counts")).to_contain_text("Solved in")
            click(phone, "Compare")
            click(phone, "Post my run: fast on cartpole, seed 1")
            expect(phone.locator(".notice")).to_contain_text("Posted")
            assert "Traceback" not in served.log.read_text()
        with serving(APP, **options) as served:
            assert link in served.log.read_text()
            click(teacher, "Present")
            click(teacher, "Compare")
            click(teacher, "Class")
            click(teacher, "Remove or download…")
            with teacher.expect_download() as download:
                click(teacher, "Votes (CSV)")
            assert re.search(r"1-supervised,.*,1\s", download.value.path().read_text(encoding="utf-8-sig"))
            expect(phone.locator("tbody tr")).to_have_count(1)
            teacher.get_by_text("Yes, all tasks").click()
            click(teacher, "Clear the chart")
            expect(phone.locator(".sentence")).to_contain_text("Nobody has posted")
            expect(phone.get_by_label("Run", exact=True)).to_contain_text("fast on cartpole, seed 1")
            expect(teacher.get_by_label("Run", exact=True)).not_to_contain_text("seed 1")
        history = teacher.context.new_cdp_session(teacher).send("Page.getNavigationHistory")["entries"]
        shown = [teacher.get_by_test_id("stage").inner_html(), (tmp_path / "access.log").read_text()]
        assert secret not in "".join([*shown, *(entry["url"] for entry in history)])


def test_a_refused_host_is_told_what_to_do(server):
    connection = HTTPConnection("127.0.0.1", urlsplit(server.url).port)
    connection.request("GET", "/", headers={"Host": "pole.example:8501"})
    answer = connection.getresponse()
    assert (answer.status, b"--public-url http://pole.example:8501" in answer.read()) == (403, True)


@pytest.mark.slow
def test_a_run_is_renamed_and_deleted_from_the_menu(open_page):
    page = open_page("page=train&run=cartpole,a2c,77,max_episodes=2")
    menu = page.get_by_label("Run", exact=True)
    menu.select_option("…rename")
    page.get_by_label("Name", exact=True).fill("*Two* <i>episodes</i>")
    page.keyboard.press("Enter")
    expect(menu.locator("option:checked")).to_have_text("*Two* <i>episodes</i> · not solved")
    menu.select_option("…delete")
    click(page, "Delete 1 run")
    expect(menu).not_to_contain_text("episodes</i>")
    expect(menu).to_have_value("paper-slow")
