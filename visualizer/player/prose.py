"""A lesson's Markdown as HTML: with formulas, but with no markup of the author's and no outside request."""

import html
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

TAGS = {
    "mi", "mn", "mo", "mtext", "mspace", "mrow", "mfrac", "msqrt", "mroot", "mstyle", "msub", "msup", "msubsup",
    "munder", "mover", "munderover", "mtable", "mtr", "mtd",
}  # fmt: skip
ATTRIBUTES = {"accent", "fence", "form", "linethickness", "mathvariant", "stretchy", "width"}


def formula(tex: str, options: dict[str, Any]) -> str:
    from latex2mathml.converter import convert_to_element

    def written(node: Element) -> str:
        tag = node.tag if node.tag in TAGS else "mrow"
        attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in node.items() if name in ATTRIBUTES)
        return f"<{tag}{attributes}>{html.escape(html.unescape(node.text or ''))}{''.join(map(written, node))}</{tag}>"

    try:
        body = written(convert_to_element(tex))
    except Exception:  # the converter has many kinds, with no base in common
        return f"<code>{html.escape(tex)}</code>"
    return f'<math display="{"block" if options["display_mode"] else "inline"}">{body}</math>'


@cache
def markdown() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).disable("image")
    return parser.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        double_inline=True,
        renderer=formula,
    )
