"""The small windows that open over the screen."""

from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from core.errors import InputError


class Window(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "close")]
    DEFAULT_CSS = """
    Window { align: center middle; }
    Window > * {
        width: 90%; min-width: 12; max-width: 100; height: auto; max-height: 90%;
        border: round $primary; padding: 0 1;
    }
    """
    closing = False

    def action_close(self) -> bool:
        """False if it was closing already: a quick second key can arrive before it has gone."""
        if self.closing or not self.is_active:
            return False
        self.closing = True
        self.dismiss()
        return True


class Help(Window):
    BINDINGS: ClassVar[list[BindingType]] = [("question_mark,q", "close")]

    def __init__(self, text: Text) -> None:
        super().__init__()
        self._text = text

    def compose(self) -> ComposeResult:
        with VerticalScroll() as frame:
            frame.border_title = "Help (↑ ↓ scroll, Esc closes)"
            yield Static(self._text)


class Options(OptionList):
    def check_action(self, action: str, _parameters: tuple[object, ...]) -> bool:
        """Textual cannot turn a page of a list that has no room, as in a tiny terminal or before its first layout."""
        return not action.startswith("page_") or bool(self.scrollable_content_region)


class Picker(Window):
    def __init__(
        self, title: str, entries: Sequence[tuple[str, Callable[[], None]]], groups: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self._heading, self._entries, self._groups = title, entries, groups

    def compose(self) -> ComposeResult:
        options, last = Options(), ""
        for index, ((label, _), group) in enumerate(zip(self._entries, chain(self._groups, repeat("")), strict=False)):
            if group not in ("", last):
                options.add_option(Option(Text(last := group, "bold"), disabled=True))
            options.add_option(Option(Text(f"  {label}" if group else label), id=str(index)))
        options.action_first()
        options.border_title = self._heading
        yield options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.action_close():
            self.app.call_later(self._entries[int(event.option_id or 0)][1])


class Prompt(Window):
    """Asks for one line, and stays open with the reason if it is refused."""

    def __init__(self, question: str, suggestion: str, accept: Callable[[str], None]) -> None:
        super().__init__()
        self._question, self._suggestion, self._accept = question, suggestion, accept

    def compose(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            yield Static(Text(self._question))
            yield Input(self._suggestion, max_length=4000)
            yield Static(id="refusal")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.closing:
            return
        try:
            self._accept(event.value)
        except InputError as error:
            self.query_one("#refusal", Static).update(Text(str(error), "bold"))
        else:
            self.action_close()
