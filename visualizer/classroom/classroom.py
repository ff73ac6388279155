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
    """It outlasts a restart. A new one turns every teacher back into a student."""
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
    run: Run | None = None  # this and the next: if it shows one of the teacher's own
    comparison: Comparison | None = None
    progress: object = None  # it changes as those grow


class Classroom:
    def __init__(self, database: Database, address: str) -> None:
        self._database, self.address, self.chart = database, address, ClassChart(database)
        self.teachers = {owner for (owner,) in database.rows("SELECT owner FROM visitors WHERE teacher")}
        self._votes: dict[str, dict[str, int]] = {}  # by question, and then by visitor
        for question, owner, answer in database.rows("SELECT question, owner, answer FROM votes"):
            self._votes.setdefault(question, {})[owner] = answer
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
        if not secrets.compare_digest(
            secret.strip().lower().encode(errors="replace"), teachers_secret(self._database).encode()
        ):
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
        """Those of teachers. When one closes, the one before it leads again."""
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
        if moved or self._teacher_seen - self._slide_saved > SLIDE_LASTS / 10:
            self._save_slide()

    def _save_slide(self) -> None:
        """So that a question stays open through a restart."""
        self._slide_saved = time.time()
        with suppress(InputError):
            if slide := self._slide:
                saved = json.dumps([slide.place.link(), self._teacher_seen])
                self._database.write("INSERT OR REPLACE INTO facts VALUES ('slide', ?)", saved)

    def vote(self, question: str, owner: str, answer: int) -> None:
        """Only a visitor's first counts."""
        with self._lock:
            if self._database.write("INSERT OR IGNORE INTO votes VALUES (?, ?, ?)", question, owner, answer):
                self._votes[question] = self._votes.get(question, {}) | {owner: answer}
                self.announce("votes")

    def vote_of(self, question: str, owner: str) -> int | None:
        return self._votes.get(question, {}).get(owner)

    def votes(self, question: str) -> Counter[int]:
        return Counter(self._votes.get(question, {}).values())

    def ask_again(self, question: str) -> None:
        with self._lock:
            self._database.write("DELETE FROM votes WHERE question = ?", question)
            self._votes.pop(question, None)
            self.announce("votes", "slide")
