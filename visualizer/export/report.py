"""A comparison's table, for a report. Users name the methods, so the headings and the first column are escaped."""

import re

from visualizer.export.tables import as_csv
from visualizer.views.view import Table

LATEX = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at the start of a row, this and the next would be read as part of the line break
    "*": "{*}",
    "–": "--",
}
MARKDOWN = {sign: f"\\{sign}" for sign in "\\`*_<>|&~$#!"} | {"[": "&#91;", "]": "&#93;"}  # \[ may begin a formula


def _one_line(caption: str) -> str:
    return " ".join(f"{line.removesuffix('.')}." for line in caption.splitlines())


def table_csv(table: Table, caption: str) -> bytes:
    def value(cell: str) -> object:
        if re.fullmatch(r"[-+]?[\d,]+(\.\d+)?", cell):
            return (float if "." in cell else int)(cell.replace(",", ""))
        return re.sub(r"^(\d+)/(\d+)$", r"\1 of \2", cell)  # a spreadsheet would take 4/5 for a date

    source = _one_line(caption)
    return as_csv([[*table.header, "source"], *([name, *map(value, cells), source] for name, *cells in table.rows)])


def table_markdown(table: Table, caption: str) -> bytes:
    escape = str.maketrans(MARKDOWN)
    rows = [[title.translate(escape) for title in table.header], ["---", *["--:"] * (len(table.header) - 1)]]
    rows += [[name.translate(escape), *cells] for name, *cells in table.rows]
    source = "Source: " + _one_line(caption).translate(escape)
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", source, ""]).encode()


def table_latex(table: Table, caption: str) -> bytes:
    """It needs no package."""
    escape = str.maketrans(LATEX)
    header = [title.translate(escape) for title in table.header]
    rows = [
        [name.translate(escape), *(re.sub(r"(?<![\d-])-(?=\d)", "$-$", cell.translate(escape)) for cell in cells)]
        for name, *cells in table.rows
    ]
    header_line, *lines = (" & ".join(row) + r" \\" for row in (header, *rows))
    opening = rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
    source = [f"% {line}" for line in caption.splitlines()]
    return "\n".join(
        [*source, opening, r"\hline", header_line, r"\hline", *lines, r"\hline", r"\end{tabular}", ""]
    ).encode()
