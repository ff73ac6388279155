"""The terms that any page can explain."""

import re
from functools import cache

from visualizer.paths import ASSETS


@cache
def glossary() -> dict[str, str]:
    text = (ASSETS / "glossary.md").read_text(encoding="utf-8-sig")
    return dict(re.findall(r"^- \*\*(.+?)\*\*: (.+)$", text, flags=re.MULTILINE))


def terms_among(texts: list[str]) -> dict[str, str]:
    """The entries of the terms that these texts use."""
    text = " ".join(texts).lower()
    return {term: meaning for term, meaning in glossary().items() if re.search(rf"\b{re.escape(term.lower())}", text)}
