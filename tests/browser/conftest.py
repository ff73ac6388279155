from pathlib import Path

import pytest

from tools.browser import chromium, serving, visit

IOS_15 = "Mozilla/5.0 (iPhone; CPU iPhone OS 15_0 like Mac OS X) AppleWebKit/605.1.15 Version/15.0 Mobile Safari/604.1"


@pytest.fixture(scope="package")
def server():
    with serving() as served:
        yield served
        assert "Traceback" not in served.log.read_text()


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def context(browser):
    """Shared, so that its cache spares most tests the loading of Streamlit."""
    with browser.new_context() as context:
        yield context


@pytest.fixture
def open_page(browser, context, server):
    """Opens a link in a new tab, and holds it to a clean console and no outside request."""
    pages, problems = [], []

    def open_link(link="", size=(1280, 720), offline=False, **media):
        page = browser.new_page(offline=True) if offline else context.new_page()
        page.emulate_media(**media)
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        ours = (server.url, "blob:", "data:", "file:")
        page.on("request", lambda request: request.url.startswith(ours) or problems.append(request.url))
        pages.append(page)
        return visit(page, link if "://" in link else f"{server.url}?{link}")

    yield open_link
    for page in pages:
        page.close()
    assert not problems


@pytest.fixture
def old_iphone(browser):
    """A page that has only the functions of iOS 15, and must raise no error."""
    with browser.new_page(viewport={"width": 390, "height": 800}, user_agent=IOS_15) as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.add_init_script(path=Path(__file__).with_name("old_safari.js"))
        yield page
        assert not errors
