"""Exports that are not animations: HTML and charts."""

import base64
import html
import json
import zlib
from dataclasses import replace
from functools import cache

from visualizer.player.charts import standalone
from visualizer.player.payload import payload, script, style, vega
from visualizer.views.view import View

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<link rel="icon" href="data:,">
<body style="margin: 0">
{body}
</body>
</html>
"""
PLAYER = """<script type="module">
import * as player from "data:text/javascript;base64,{script}";
player.defineView("{tag}", {style}, "{vega}", player.{connect});
</script>"""


def packed(data: bytes) -> str:
    """As the player's `unpack` reads it. Base64 also keeps any text in a run from being read as markup."""
    return base64.b64encode(zlib.compress(data, wbits=-15)).decode()


@cache
def _player(connect: str) -> tuple[str, str]:
    """An element's name and the script that defines it. Two releases' can share a page, under two names."""
    tag = f"dreampole-{zlib.crc32((connect + script() + style()).encode()):08x}"
    code, css = base64.b64encode(script().encode()).decode(), json.dumps(style()).replace("<", "\\u003c")
    return tag, PLAYER.format(tag=tag, script=code, style=css, vega=packed(vega()), connect=connect)


def embedded(data: bytes, channel: str = "", connect: str = "throughWidget") -> str:
    """HTML that plays a payload wherever it is put."""
    tag, player = _player(connect)
    return f'<{tag} data-channel="{channel}" data-lm-suppress-shortcuts data-view="{packed(data)}"></{tag}>\n{player}'


def completion(data: bytes, channel: str) -> str:
    """HTML that gives a fuller payload to what `embedded` put earlier on the page."""
    each = f"for (const host of document.querySelectorAll('[data-channel=\"{channel}\"]'))"
    return f'<script>{each} host.dataset.view = "{packed(data)}";</script>'


def page(title: str, body: str) -> bytes:
    return PAGE.format(title=html.escape(title), body=body).encode()


def without_controls(view: View) -> View:
    return replace(view, menu=(), toolbars=(), refresh=0, advance="")


def standalone_html(view: View, caption: str) -> bytes:
    still = replace(without_controls(view), message="", status="", caveats=caption.splitlines())
    return page(f"Dreampole: {caption}", embedded(payload(still)))


def charts(view: View, caption: str, kind: str) -> bytes:
    import vl_convert

    chart = standalone(view.all_plots, caption)
    if kind == "svg":
        return vl_convert.vegalite_to_svg(chart).encode()
    return vl_convert.vegalite_to_png(chart, scale=2) if kind == "png" else vl_convert.vegalite_to_pdf(chart)
