"""The command line and the terminal app, timed from outside. Needs Linux."""

import atexit
import os
import pty
import re
import select
import subprocess
import sys
import termios
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

from benchmarks.report import report, report_times

COMMAND = [str(Path(sys.executable).with_name("dreampole"))]


def command(label: str, *arguments: object, most: float | None = None, repeats: int = 3) -> None:
    seconds, peak = [], 0
    for _ in range(repeats):
        began = time.perf_counter()
        process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            peak = max(peak, peak_memory(process.pid))
            time.sleep(0.005)
        seconds.append(time.perf_counter() - began)
        if process.returncode:
            raise RuntimeError(f"{label} failed")
    report(f"command{label}", median(seconds), "s", most, note=f"({peak} MB)")


def peak_memory(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(encoding="ascii"))
    return int(found[1]) // 1000 if found else 0


class Terminal:
    def __init__(self, run: Sequence[object], size: tuple[int, int]) -> None:
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, size[::-1])
        env = os.environ | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(
            [*COMMAND, "tui", *map(str, run)], stdin=theirs, stdout=theirs, stderr=theirs, env=env
        )
        os.close(theirs)
        atexit.register(self.process.kill)  # or a failed benchmark would leave it playing

    def read(self, seconds: float) -> bytes:
        seen, end = b"", time.perf_counter() + seconds
        while select.select([self._ours], [], [], max(end - time.perf_counter(), 0))[0]:
            seen += os.read(self._ours, 1 << 20)
            if time.perf_counter() > end:
                break
        return seen

    def until_painted(self, key: bytes = b"") -> float:
        """Milliseconds until the last line of a frame has been written."""
        began, seen = time.perf_counter(), b""
        os.write(self._ours, key)
        while b" quit" not in seen:
            seen += os.read(self._ours, 1 << 20)
        return 1000 * (time.perf_counter() - began)

    def timed(self, key: bytes, count: int) -> list[float]:
        """Each press follows a pause, and waits for a frame that it caused."""
        times = []
        for _ in range(count):
            self.read(0.15)
            times.append(self.until_painted(key))
        return times

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._ours)


def screen(name: str, run: Sequence[object], size: tuple[int, int]) -> None:
    label, firsts = f"terminal {size[0]}x{size[1]}, {name}", []
    for _ in range(3):
        began, terminal = time.perf_counter(), Terminal(run, size)
        terminal.until_painted()
        firsts.append(time.perf_counter() - began)
        terminal.close()
    report(f"{label}: first picture", median(firsts), "s", 1)

    terminal = Terminal(run, size)
    terminal.until_painted()
    terminal.read(0.3)
    terminal.until_painted(b"m+\x1b[H")
    terminal.read(0.5)
    terminal.until_painted(b" ")
    report(f"{label}: playback", len(set(re.findall(rb"step +(\d+) of", terminal.read(2)))) / 2, "frames/s", least=30)
    terminal.until_painted(b"\x1b[H")
    terminal.read(4)
    report_times(f"{label}: key to picture", terminal.timed(b"\x1b[C", 15), 50)
    report_times(f"{label}: change start", terminal.timed(b"s", 5), 150)
    terminal.until_painted(b"\t")
    terminal.read(0.5)
    times = []
    for _ in range(4):  # on phases with nothing playing, so that the frame is the key's
        terminal.until_painted(b"\x1b[D\x1b[D")
        terminal.read(0.6)
        if not terminal.read(0.3):
            times += terminal.timed(b"\x1b[C", 1)
            terminal.until_painted(b"\x1b[D")
    if times:  # a run whose last phases all play has no still one to time
        report_times(f"{label}: step a phase", times, 150)
    report(f"{label}: peak memory", peak_memory(terminal.process.pid), "MB")
    terminal.close()


def measure(runs: Mapping[str, Path], folder: Path) -> None:
    command(": --help", "--help", most=0.3, repeats=7)
    command(": train fast", "train", "--recipe", "fast", "--seed", 77)
    command(": compare 4 seeds of fast", "compare", "--recipe", "fast", "--seeds", "77-80", repeats=1)
    for name, run in runs.items():
        one_run(name, [run], folder)
    screen("bundled", [runs["bundled"]], (160, 48))


def one_run(name: str, run: Sequence[object], folder: Path) -> None:
    """`run` is its file, and any options that it needs."""
    for verb in ("rollout", "audit"):
        command(f", {name}: {verb}", verb, *run)
    for kind in ("gif", "html", "png", "svg", "csv"):
        command(f", {name}: export {kind}", "export", *run, "--out", folder / f"out.{kind}", "--force", repeats=1)
    screen(name, run, (80, 24))
