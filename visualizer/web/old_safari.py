"""Streamlit's scripts for Safari 15 and 16, which cannot parse them as they are. Other browsers get the originals."""

import re
from functools import cache
from pathlib import Path

import streamlit
from starlette.responses import Response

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


def script_for(path: str, agent: str) -> Response | None:
    """None if Streamlit should answer this request itself."""
    asked = re.search(r"/(static/js/[\w.-]{1,200}\.js)$", path)
    if asked and AGENT.search(agent) and (script := STREAMLIT_FILES / asked[1]).is_file():
        return Response(rewritten(script), 200, {"Cache-Control": "private, max-age=86400"}, "text/javascript")
    return None
