"""The terminal app: keys, the clock, and one widget that shows the painted lines."""

from functools import partial
from time import monotonic
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.reactive import reactive
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget

from visualizer.state.session import Session
from visualizer.terminal.blocks import Block, block
from visualizer.terminal.forms import prompt_for, save_prompt
from visualizer.terminal.layout import key_hint, screen_part
from visualizer.terminal.page import still
from visualizer.terminal.prompts import Help, Picker, Prompt
from visualizer.views.controls import BACKWARD
from visualizer.views.view import Control

SPEEDS = (0.1, 0.25, 0.5, 1, 2)
REST_AT_END, AUTOPLAY_PAUSE = 1.4, 2.0  # seconds
# The same keys work on a Cyrillic layout.
LATIN = str.maketrans("йцукенгшщзхъфывапролдячсмить", "qwertyuiop[]asdfghjklzxcvbnm")
SMALLEST = (60, 18)

ABOUT = (
    "The real world is drawn solid, and the imagined one as an outline. Behind the imagined one, the real one is "
    "dotted. CartPole is drawn twice as wide as it really is, so that a small lean shows."
)
OWN_KEYS = {
    "space": "Play or pause",
    "← → PgUp PgDn": "Step",
    "Home End": "First or last step",
    "j": "Where they diverge",
    "- +": "Speed",
    "tab": "Next page",
    "↑ ↓": "Scroll a lesson or the code",
    "r": "Choose, rename or delete a run or comparison, or choose a lesson",
    "ctrl+s": "Save this run",
    "u": "Switch between the plots and the table, or a lesson and its picture",
    "enter": "Every control",
    "q": "Quit",
}


class Canvas(Widget, can_focus=False):
    lines: reactive[Block] = reactive(list, always_update=True)  # setting it repaints

    def render_line(self, y: int) -> Strip:
        line = self.lines[y] if y < len(self.lines) else Strip.blank(0)
        return line.adjust_cell_length(self.size.width).apply_style(self.rich_style)


class DreampoleApp(App[None]):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [("ctrl+c", "quit")]

    def __init__(self, session: Session) -> None:
        super().__init__(ansi_color=True)
        self.session, self.view = session, session.view()
        self.canvas = Canvas()
        self.step, self.playing, self.speed = 0, True, 0.5
        self._flipped, self._scrolled = False, 0
        self._painter = still([])
        self._stepped_at = self._arrived_at = monotonic()
        self._refresher: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        self.theme = "ansi-dark" if "ansi-dark" in self.available_themes else "textual-ansi"  # its name in Textual 6
        self.set_interval(1 / 60, self._tick)
        self.set_interval(5, self.session.visitor.store.save_the_rest)
        self.set_timer(3, self.session.room.pool.warm_up)
        self._schedule_refresh()

    def on_resize(self, event: events.Resize) -> None:
        self._lay_out(*event.size)

    def _lay_out(self, width: int, height: int) -> None:
        if width < SMALLEST[0] or height < SMALLEST[1]:
            self._painter = still(block(Text("This window is too small. Dreampole fits 80x24."), width))
        else:
            self._painter = screen_part(self.view, width, height, self.speed, self._flipped, self._scrolled)
        self._show(self.step)

    def _show(self, step: int) -> None:
        self.step = min(max(step, 0), self.view.player.steps if self.view.player else 0)
        self.canvas.lines = self._painter(self.step, self.playing)

    def _tick(self) -> None:
        player, now = self.view.player, monotonic()
        if len(self.screen_stack) > 1:
            return
        if self.view.advance and now - self._arrived_at > AUTOPLAY_PAUSE:
            self.use(self.view.advance)
        elif player and player.steps and self.playing and (player.loops or self.step < player.steps):
            each = REST_AT_END if self.step == player.steps else 1 / (player.steps_per_second * self.speed)
            if due := int((now - self._stepped_at) / each):
                self._stepped_at = now if due > 4 else self._stepped_at + due * each
                self._show(0 if self.step == player.steps else self.step + min(due, 4))

    def use(self, control: str, value: Any = None) -> None:
        self.session.use(control, value, self.step)
        self._arrived_at, self._scrolled = monotonic(), 0
        if dialog := self.session.dialog:
            self.session.dialog = None
            self.ask(prompt_for(dialog, self.session))
        else:
            self.update(cued=True)

    def ask(self, prompt: Prompt) -> None:
        self.push_screen(prompt, lambda _: self.update())

    def _save(self) -> None:
        self.ask(save_prompt(self.session))

    def update(self, cued: bool = False) -> None:
        self.session.catch_up()
        before, self.view = self.view, self.session.view()
        step, player = self.session.place.step, self.view.player
        self._flipped &= (before.layout, bool(before.lesson)) == (self.view.layout, bool(self.view.lesson))
        if cued and step is not None:
            self.step, self.playing = step, self.session.resume_playing
        elif player and (before.layout != self.view.layout or not before.player):
            self.step, self.playing = 0, True
        elif player and before.player and self.playing and player.identity != before.player.identity:
            self.step = 0
        self._lay_out(*self.size)
        self._schedule_refresh()

    def _schedule_refresh(self) -> None:
        if self._refresher:
            self._refresher.stop()
        self._refresher = self.set_timer(self.view.refresh, self.update) if self.view.refresh else None

    def on_key(self, event: events.Key) -> None:
        if len(self.screen_stack) > 1:
            return
        event.prevent_default()
        key = event.character if event.is_printable and event.character and event.key != "space" else event.key
        key = key.translate(LATIN)
        keyed = [c for c in self.view.controls.values() if key.lower() in c.keys and c.id != "present"]
        control = keyed[0] if keyed and key not in ("up", "down") else None  # those two scroll
        if control:
            self.use(control.id, value_for_key(control, key))
        elif not self._playback_key(key):
            self._screen_key(key)

    def _playback_key(self, key: str) -> bool:
        player, step = self.view.player, self.step
        if not (player and player.steps):
            return False
        stops = {"left": step - 1, "pageup": step - 1, "right": step + 1, "pagedown": step + 1, "home": 0}
        stops |= {"end": player.steps, "j": player.parts_at or step}
        if key in stops:
            self.playing = False
            self._show(stops[key])
        elif key == "space":
            self.playing, self._stepped_at = not self.playing, monotonic()
            self._show(0 if self.playing and step == player.steps else step)
        elif key in ("-", "+", "="):
            self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + (-1 if key == "-" else 1), 0), len(SPEEDS) - 1)]
            self._lay_out(*self.size)
        else:
            return False
        return True

    def _screen_key(self, key: str) -> None:
        controls = self.view.controls
        if key in ("q", "ctrl+c", "ctrl+q"):
            self.exit()
        elif key in ("tab", "shift+tab"):
            self.use("page", next_option(controls["page"], 1 if key == "tab" else -1))
        elif key == "r":
            self._choose(controls.get("kept") or controls.get("run") or controls["lesson"])
        elif key == "enter":
            listed = [c for c in controls.values() if c.kind != "hidden" and not c.disabled and c.id != "present"]
            entries = [("Open a run file…" if c.id == "files" else c.label, partial(self._choose, c)) for c in listed]
            self.push_screen(Picker("Controls", [*entries, ("Save this run…", self._save)]))
        elif key == "ctrl+s":
            self._save()
        elif key == "?":
            keys = [key_hint(c.keys, c.label) for c in controls.values() if c.keys and c.id != "present"]
            keys += [key_hint([name], label) for name, label in OWN_KEYS.items()]
            terms = [Text.assemble(f"\n{term}: ", (meaning, "dim")) for term, meaning in self.view.terms.items()]
            self.push_screen(Help(Text("\n").join([Text("\n\n".join([ABOUT, *self.view.notes, ""])), *keys, *terms])))
        elif key in ("u", "up", "down"):
            self._flipped ^= key == "u"
            self._scrolled = max(self._scrolled + {"up": -3, "down": 3}.get(key, 0), -30 if self.view.code else 0)
            self._lay_out(*self.size)

    def _choose(self, control: Control) -> None:
        choices: list[tuple[str, Any]] = [(option.label, option.value) for option in control.options]
        if control.kind in ("slider", "strip"):
            low, high, _ = control.span
            choices = [(f"{tenth * 10}% of the way", low + (high - low) * tenth / 10) for tenth in range(11)]
        if choices:
            entries = [(label, partial(self.use, control.id, value)) for label, value in choices]
            self.push_screen(Picker(control.label, entries, [option.group for option in control.options]))
        else:
            self.use(control.id)


def next_option(control: Control, by: int) -> str:
    values = [option.value for option in control.options]
    return values[(values.index(str(control.value)) + by) % len(values)]


def value_for_key(control: Control, key: str) -> Any:
    if control.kind in ("slider", "strip"):
        return float(control.value or 0) + (-1 if key == control.keys[0] else 1) * control.span[2]
    return next_option(control, -1 if key in BACKWARD else 1) if control.options else None
