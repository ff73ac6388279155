import asyncio
import os
import pty
import subprocess
import sys
import termios

import pytest
from textual.events import Key
from textual.keys import Keys

from core.storage import load
from tests.tiers import sampled
from visualizer.pages.lessons.files import lesson_files
from visualizer.terminal.app import DreampoleApp
from visualizer.terminal.plots import TextPlot
from visualizer.views.plot import Plot, Series


@pytest.fixture
def drive(session_at):
    """Runs `script(pilot, screen)` against the real app."""

    def run(script, link="", size=(80, 24)):
        app = DreampoleApp(session_at(link))

        async def main():
            async with app.run_test(size=size) as pilot:
                await pilot.pause()
                await script(pilot, lambda: "\n".join(line.text for line in app.canvas.lines))

        asyncio.run(main())

    return run


def test_playback_keys_and_modes(drive):
    async def script(pilot, screen):
        await pilot.press("home", "right", "pagedown")
        assert "step   2 of" in screen()
        assert all(words in screen() for words in ("neural network", "they diverge (34)"))
        await pilot.press("e")
        assert pilot.app.view.player.numbers[2][2][1] in screen()
        assert all(
            part in screen() for part in ("REAL", "IMAGINED", "Error in pole angle", "Terminal probability", "q quit")
        )
        await pilot.press("m", "left_square_bracket")
        assert "One step ahead" in screen()
        await pilot.press("space")
        await pilot.pause(0.5)
        assert pilot.app.step > 2
        await pilot.press("question_mark")
        assert len(pilot.app.screen_stack) == 2

    drive(script)


LINKS = [
    "",
    "run=acrobot&drive=1&variable=-1",
    "run=mountaincar&overlay=1",
    "page=compare&group=controls",
    "page=compare&group=yours",
]
LINKS += [f"page=train&moment={moment}" for moment in (0, 65, 66, 67, 89)]
LINKS += [f"page=inspect&view={view}&dream=1" for view in ("horizon", "map", "terminal", "audit", "surprise")]
LINKS += [f"page=lessons&lesson={name}&answer=0" for name in lesson_files()]
LINKS += [
    "page=lessons",
    "page=lessons&lesson=4-balancing",
    "page=lessons&lesson=9-pace",
    "page=train&moment=89&code=1",
    "page=compare&group=pace",
    "page=train&run=pixels&moment=7",
]


@pytest.mark.parametrize("link", sampled(LINKS, 5))
def test_every_view_fills_any_size_exactly(drive, link):
    async def script(pilot, screen):
        for width, height in ((160, 48), (61, 18), (80, 24)):
            await pilot.resize_terminal(width, height)
            await pilot.press("u")
            lines = screen().split("\n")
            assert (len(lines), max(map(len, lines))) == (height, width)
        await pilot.resize_terminal(20, 5)
        assert "too" in screen()

    drive(script, link)


@pytest.mark.parametrize("size", [(1, 1), (20, 2), (4, 20), (80, 24)])
def test_no_key_crashes_a_dialog_at_any_size(drive, size):
    closing = ("escape", "enter", "ctrl+c", "ctrl+q", "ctrl+z")
    keys = ["pageup", "pagedown", "a", *(key.value for key in Keys if key.value not in closing)]

    async def script(pilot, _screen):
        for opener in ("enter", "question_mark", "ctrl+s"):  # a list, a text and a prompt
            await pilot.press(opener)
            for key in keys:
                pilot.app.post_message(Key(key, None))
            await pilot.pause()
            assert len(pilot.app.screen_stack) == 2
            await pilot.press("escape")
            assert len(pilot.app.screen_stack) == 1

    drive(script, "page=compare&group=yours", size)


@pytest.mark.parametrize(
    ("link", "wanted"), [("page=train&moment=67", "Terminals in a batch"), ("page=compare&group=controls", "seconds")]
)
def test_a_small_terminal_can_show_the_whole_table(drive, link, wanted):
    async def script(pilot, screen):
        await pilot.press("u")
        assert wanted in screen()

    drive(script, link)


def test_code_shows_the_real_source(drive):
    async def script(pilot, screen):
        await pilot.press("c")
        assert "▌     yield self.learn()" in screen()
        for _ in range(20):
            if ".backward()" not in screen():
                await pilot.press("down")
        assert ".backward()" in screen()

    drive(script, "page=train&moment=2")


@pytest.mark.parametrize("height", range(4, 12))
def test_a_low_chart_labels_its_top_row_rightly(height):
    plot = Plot("T", "x", "y", [Series("flat", "line", "real", [0, 9], [100, 100])], y_range=(-6, 106))
    assert next(line.text for line in TextPlot(plot, 40, height).at(0)[1:] if "┤" in line.text).startswith("100┤")


def test_a_small_terminal_names_every_line_of_a_fit(drive):
    async def script(pilot, screen):
        assert all(name in screen() for name in ("imagined after", "reward", "⠤⠤ terminal"))

    drive(script, "page=train&moment=67")


def test_keys_work_on_a_cyrillic_layout(drive):
    async def script(pilot, screen):
        await pilot.press("ь")
        assert "One step ahead" in screen()

    drive(script)


def test_a_picker_survives_a_double_enter_and_a_tiny_window(drive):
    async def script(pilot, screen):
        await pilot.press("r")
        for size in ((4, 24), (1, 1), (80, 24)):
            await pilot.resize_terminal(*size)
            await pilot.pause()
        options = pilot.app.screen.query_one("OptionList")
        options.action_select(), options.action_select()
        await pilot.pause(0.2)
        assert len(pilot.app.screen_stack) == 1

    drive(script)


def test_start_and_save_a_run(drive, tmp_path):
    async def submit(pilot, text):
        pilot.app.screen.query_one("Input").value = text
        await pilot.press("enter")

    async def script(pilot, screen):
        await pilot.press("n")
        await submit(pilot, "cartpole fsat 1")
        assert "Did you mean 'fast'" in str(pilot.app.screen.query_one("#refusal").content)
        await submit(pilot, "cartpole a2c 1 max_episodes=4")
        async with asyncio.timeout(90):
            while pilot.app.view.refresh:
                await pilot.pause(0.1)
        assert "2 · Act" in screen()
        await pilot.press("ctrl+s")
        await submit(pilot, str(tmp_path / "saved"))

    drive(script)
    assert len(load(tmp_path / "saved").returns) == 4


@pytest.mark.parametrize("leave", [b"q", b"\x03"])
def test_a_real_terminal_is_restored(leave):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    before = termios.tcgetattr(theirs)
    env = os.environ | {"NO_COLOR": "1", "TERM": "xterm-256color"}
    process = subprocess.Popen(
        [sys.executable, "-m", "dreampole", "tui"], stdin=theirs, stdout=theirs, stderr=theirs, env=env
    )
    seen = b""
    while b"IMAGINED" not in seen:
        seen += os.read(ours, 65536)
    os.write(ours, leave)
    while b"\x1b[?1049l" not in seen:  # back from the alternate screen
        seen += os.read(ours, 65536)
    assert process.wait(30) == 0
    assert termios.tcgetattr(theirs) == before
    assert b"38;2;" not in seen
    assert b"38;5;" not in seen


@pytest.mark.slow
def test_a_planners_episode_arrives_whole_without_a_key(drive):
    async def script(pilot, screen):
        for _ in range(300):
            if "of 200" not in screen():
                await pilot.pause(0.1)
        await pilot.press("home", "g")
        assert all(part in screen() for part in ("FUTURES round 1 of 2", "0 of 200", "angle (°)"))

    drive(script, "run=mpc-pendulum&moment=12&seed=8")


def test_a_maze_is_stepped_and_drawn_on_with_keys(drive):
    async def script(pilot, screen):
        assert all(words in screen() for words in ("REAL MAZE", "THE MODEL'S MAZE", "↑", "q quit"))
        await pilot.press("right")
        assert "move 4 of" in screen()
        await pilot.press("k", "l", "b")
        assert "walls_0=130" in pilot.app.session.link

    drive(script, "page=train&run=maze&moment=5&move=3")
