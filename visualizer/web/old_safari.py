"""Streamlit's scripts for Safari 15 and 16, which cannot parse them as they are. Other browsers get the originals."""

import re
from functools import cache
from pathlib import Path

import streamlit
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

STREAMLIT_FILES = Path(streamlit.__file__).parent / "static"
AGENT = re.compile(r"( OS |Version/)1[56][._]")  # every browser on iOS is Safari inside
REWRITES = {
    r"static\{this\.(\w+)=((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}": r"static \1=\2;",  # a static block becomes a field
    r"\(\?<[=!][^()]*\)": "",  # lookbehinds only refine Markdown and the names of settings
    r"(RegExp\(.{1,200}?,`[a-u]*)v(y?`\))": r"\1u\2",  # the flag v extends the flag u
}


@cache
def rewritten(script: Path) -> str:
    text = script.read_text(encoding="utf-8")
    for newer, older in REWRITES.items():
        text = re.sub(newer, older, text)
    return text


class OldSafari:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, asked = self._app, re.search(r"/(static/js/[\w.-]{1,200}\.js)$", scope.get("path", ""))
        old = asked and scope["type"] == "http" and AGENT.search(Headers(scope=scope).get("user-agent", ""))
        if asked and old and (script := STREAMLIT_FILES / asked[1]).is_file():
            app = Response(rewritten(script), 200, {"Cache-Control": "private, max-age=86400"}, "text/javascript")
        await app(scope, receive, send)
