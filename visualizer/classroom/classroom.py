"""What a class shares: who its teacher is, the teacher's screen, the votes and the chart."""

import json
import secrets
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock

from core.errors import InputError
from core.run import Run
from visualizer.classroom.chart import ClassChart
from visualizer.store.database import Database
from visualizer.views.place import Place
from visualizer.workers.comparison import Comparison

SLIDE_LASTS = 600  # seconds after the teacher's last tab closes


def teachers_secret(database: Database, renew: bool = False) -> str:
    """The secret stays the same after a restart. Renewing it turns every teacher back into a student."""
    with database.transaction() as store:
        if renew:
            store.execute("DELETE FROM facts WHERE name = 'secret'")
            store.execute("UPDATE visitors SET teacher = 0")
        store.execute("INSERT OR IGNORE INTO facts VALUES ('secret', ?)", [secrets.token_hex(16)])
        return str(store.execute("SELECT value FROM facts WHERE name = 'secret'").fetchone()[0])


@dataclass(frozen=True)
class Slide:
    """What is on the teacher's screen."""

    place: Place
    playing: bool = True
    run: Run | None = None  # this and `comparison` are set only if they are the teacher's own
    comparison: Comparison | None = None
    progress: object = None  # changes as they train, so that followers repaint


class Classroom:
    def __init__(self, database: Database, address: str) -> None:
        self._database, self.address, self.chart = database, address, ClassChart(database)
        self.teachers = {owner for (owner,) in database.rows("SELECT owner FROM visitors WHERE teacher")}
        self._slides: dict[str, Slide] = {}  # by tab, with the one in front last
        self._slide: Slide | None = None
        self._teacher_seen = self._slide_saved = 0.0
        for (saved,) in database.rows("SELECT value FROM facts WHERE name = 'slide'"):
            link, self._teacher_seen = json.loads(saved)
            self._slide = Slide(Place().follow(link)[0])
        self._lock = Lock()
        self.news = dict.fromkeys(("server", "slide", "votes", "chart"), "")  # each changes when its subject does
        self.announce(*self.news)

    def announce(self, *subjects: str) -> None:
        self.news |= dict.fromkeys(subjects, secrets.token_hex(4))

    def admit(self, owner: str, secret: str) -> None:
        typed = secret.strip().lower().encode(errors="replace")
        if not secrets.compare_digest(typed, teachers_secret(self._database).encode()):
            raise InputError("That is not this room's teacher link. Copy the one that `dreampole app` printed.")
        self._database.write("INSERT OR REPLACE INTO visitors VALUES (?, ?, 1)", owner, time.time())
        self.teachers.add(owner)

    @property
    def slide(self) -> Slide | None:
        return self._slide if time.time() - self._teacher_seen < SLIDE_LASTS else None

    def show(self, tab: str, slide: Slide, in_front: bool = True) -> None:
        """Each of the teacher's tabs has a slide, and students see that of the one last used."""
        with self._lock:
            others = {other: shown for other, shown in self._slides.items() if other != tab}
            kept = self._slides | {tab: slide} if tab in self._slides else {tab: slide} | others
            self._slides = others | {tab: slide} if in_front else kept
        self._bring_to_front()

    def note_tabs(self, open_tabs: set[str]) -> None:
        """Takes the teachers' open tabs. When the leading one closes, the one used before it leads."""
        with self._lock:
            self._slides = {tab: slide for tab, slide in self._slides.items() if tab in open_tabs}
        if open_tabs:
            self._bring_to_front()

    def _bring_to_front(self) -> None:
        before, self._teacher_seen = self.slide, time.time()
        if (slide := next(reversed(self._slides.values()), before)) != before:
            self._slide = slide
            self.announce("slide")
        moved = slide and not (before and before.place.changed({"step": slide.place.step}) == slide.place)
        if slide and (moved or self._teacher_seen - self._slide_saved > SLIDE_LASTS / 10):
            self._slide_saved, saved = time.time(), json.dumps([slide.place.link(), self._teacher_seen])
            with suppress(InputError):  # it is saved only so that a question stays open through a restart
                self._database.write("INSERT OR REPLACE INTO facts VALUES ('slide', ?)", saved)

    def vote(self, question: str, owner: str, answer: int) -> None:
        """Only a visitor's first vote counts."""
        if self._database.write("INSERT OR IGNORE INTO votes VALUES (?, ?, ?)", question, owner, answer):
            self.announce("votes")

    def vote_of(self, question: str, owner: str) -> int | None:
        rows = self._database.rows("SELECT answer FROM votes WHERE question = ? AND owner = ?", question, owner)
        return rows[0][0] if rows else None

    def votes(self, question: str) -> Counter[int]:
        rows = self._database.rows("SELECT answer FROM votes WHERE question = ?", question)
        return Counter(answer for (answer,) in rows)

    def ask_again(self, question: str) -> None:
        self._database.write("DELETE FROM votes WHERE question = ?", question)
        self.announce("votes", "slide")
