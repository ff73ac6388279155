"""One line for each figure, beside its target."""

from collections.abc import Sequence
from statistics import median


def report(
    what: str, value: float, unit: str, most: float | None = None, least: float | None = None, note: str = ""
) -> None:
    target = f"<= {most:g}" if most is not None else f">= {least:g}" if least is not None else ""
    missed = (most is not None and value > most) or (least is not None and value < least)
    shown = f"{value:.0f}" if value >= 100 else f"{value:.3g}"
    print(f"{what:52}{shown:>7} {unit:9}{target:9}{'MISSED ' if missed else ''}{note}".rstrip(), flush=True)


def report_times(what: str, milliseconds: Sequence[float], most: float | None = None) -> None:
    report(what, median(milliseconds), "ms", most, note=f"(worst {max(milliseconds):.0f})")
