"""Exports that are not animations: HTML and charts."""

import base64
import html
from dataclasses import replace

from visualizer.player.charts import standalone
from visualizer.player.payload import payload, script, style, vega
from visualizer.views.view import View

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Dreampole: {title}</title>
<link rel="icon" href="data:,">
<style>body {{ margin: 0; }} {style}</style>
<div id="stage"></div>
<script type="module">
import "data:text/javascript;base64,{vega}";
import paint from "data:text/javascript;base64,{script}";
const data = Uint8Array.from(atob("{data}"), (letter) => letter.charCodeAt(0));
paint({{ parentElement: document.getElementById("stage"), data }});
</script>
</html>
"""


def standalone_html(view: View, caption: str) -> bytes:
    still = replace(
        view, menu=(), toolbars=(), refresh=0, advance="", message="", status="", caveats=caption.splitlines()
    )
    parts = {"vega": vega(), "script": script().encode(), "data": payload(still)}
    # Base64 keeps any text in a run from being read as markup.
    encoded = {name: base64.b64encode(part).decode() for name, part in parts.items()}
    return PAGE.format(title=html.escape(caption), style=style(), **encoded).encode()


def charts(view: View, caption: str, kind: str) -> bytes:
    import vl_convert

    chart = standalone(view.all_plots, caption)
    return vl_convert.vegalite_to_png(chart, scale=2) if kind == "png" else vl_convert.vegalite_to_svg(chart).encode()
