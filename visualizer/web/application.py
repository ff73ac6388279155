"""What is served around the Streamlit script: its page, the visitor's cookie, and the classroom's news."""

import asyncio
import importlib
import re
import secrets
import sys
import webbrowser
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from threading import Thread
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from visualizer.paths import ROOT
from visualizer.web.launch import server_options
from visualizer.web.old_safari import STREAMLIT_FILES, script_for

COOKIE, COOKIE_SECONDS = "dreampole", 365 * 24 * 3600
REFUSAL = """Dreampole refuses the host name {host}. This stops other websites from reaching it through your browser.

On this machine, open it as localhost. To serve it under this name, start it with the address that people will type:

    dreampole app --public-url http://{host}

Add --host 0.0.0.0 if it is not behind a proxy, or use --classroom for a class on your own network.
"""


class BeforeStreamlit:
    """Answers an unknown host and an old Safari, both of which Streamlit would leave with a blank page."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            app = script_for(scope["path"], headers.get("user-agent", "")) or app
            if not is_host_allowed(host := headers.get("host")):
                refusal = REFUSAL.format(host=str(host)[:200])
                app = PlainTextResponse(refusal, 403, {"X-Content-Type-Options": "nosniff"})
        await app(scope, receive, send)


def visitor_token(cookies: Mapping[str, str]) -> str:
    cookie = str(cookies.get(COOKIE))
    return cookie if re.fullmatch(r"[0-9a-f]{32}", cookie) else secrets.token_hex(16)


def page(_: Request) -> HTMLResponse:
    """Streamlit's page, with `prelude` as its first script."""
    html = (STREAMLIT_FILES / "index.html").read_text(encoding="utf-8")
    html = html.replace("<script", '<script src="./prelude.js"></script><script', 1)
    return HTMLResponse(html, headers={"Cache-Control": "no-cache"})


def prelude(request: Request) -> FileResponse:
    """The polyfills, and with them the cookie, since Safari keeps one that a script sets for only a week.

    The page itself cannot set it: a link from another site opens the page without the cookie that the visitor has.
    """
    public = urlsplit(server_options().address)
    secure = (public.scheme, public.hostname) == ("https", request.url.hostname) or request.url.scheme == "https"
    response = FileResponse(ROOT / "visualizer/player/polyfills.js", headers={"Cache-Control": "no-store"})
    # With no path, a browser keeps it for the folder that it asked for, whatever a proxy has stripped.
    token = visitor_token(request.cookies)
    response.set_cookie(COOKIE, token, COOKIE_SECONDS, path=None, secure=secure, httponly=True, samesite="strict")
    return response


async def news(_: Request) -> JSONResponse:
    """A hundred pages can ask this twice a second, where running the script for each would swamp the server."""
    started = sys.modules.get("visualizer.web.server")
    return JSONResponse(getattr(started, "NEWS", {}), headers={"Cache-Control": "no-store"})


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    def open_browser() -> None:
        address = f"http://{st.get_option('browser.serverAddress')}:{st.get_option('server.port')}{base_path()}"
        Thread(target=webbrowser.open, args=[address], daemon=True).start()

    # The browser takes a while to load Streamlit's page, and ours is imported meanwhile.
    Thread(target=importlib.import_module, args=["visualizer.state.tab"], daemon=True).start()
    if not st.get_option("server.headless"):
        asyncio.get_running_loop().call_later(0.2, open_browser)
    yield
    if started := sys.modules.get("visualizer.web.server"):
        started.close()


def base_path() -> str:
    return "/".join(["", *filter(None, [st.get_option("server.baseUrlPath").strip("/")]), ""])


def routes() -> list[Route]:
    base = base_path()
    return [Route(base, page), Route(f"{base}prelude.js", prelude), Route(f"{base}news", news)]


MIDDLEWARE = [Middleware(BeforeStreamlit)]
