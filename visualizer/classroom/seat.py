"""What being in a classroom adds to a screen: following, voting and posting, and for the teacher, leading."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from core.errors import InputError, one_line
from visualizer.classroom.classroom import Classroom
from visualizer.store.entry import FILE_PREFIX, Entry
from visualizer.store.store import Visitor
from visualizer.views.actions import Action, Command, Dialog, go
from visualizer.views.controls import button
from visualizer.views.place import Place
from visualizer.views.view import Control, Invitation, LessonText, Meter, Poll, View
from visualizer.views.wording import counted, plain_words


@cache
def invitation(address: str) -> Invitation:
    import segno

    return Invitation(address, segno.make(address, micro=False).svg_data_uri(light="white", border=3, omitsize=True))


def _bars(poll: Poll, votes: Counter[int]) -> list[Meter]:
    total = votes.total()
    bars = [Meter(plain_words(text), votes[i] / total, str(votes[i]), "neutral") for i, text in enumerate(poll.answers)]
    bars[poll.right] = bars[poll.right]._replace(label=f"✓ {bars[poll.right].label}", role="agent")
    return bars


class Seat:
    def __init__(self, classroom: Classroom, visitor: Visitor) -> None:
        self.classroom, self._visitor = classroom, visitor

    @property
    def teaching(self) -> bool:
        return self._visitor.owner in self.classroom.teachers

    def require_teacher(self) -> None:
        if not self.teaching:
            raise InputError("Only the teacher can do that.")

    def teachers_answer(self, lesson: str) -> bool | None:
        """Whether the teacher has revealed this lesson's answer. None if the teacher is somewhere else."""
        slide = self.classroom.slide
        there = slide and (slide.place.page, slide.place.lesson) == ("lessons", lesson)
        return slide.place.answer is not None if slide and there else None

    def vote(self, poll: Poll, lesson: str, answer: int) -> bool:
        """Returns whether the answer may be shown at once."""
        if self.teaching or self.teachers_answer(lesson):  # a guess after the reveal is no vote
            return True
        self.classroom.vote(poll.question, self._visitor.owner, answer)
        return self.teachers_answer(lesson) is None

    def own_vote(self, poll: Poll) -> int | None:
        return self.classroom.vote_of(poll.question, self._visitor.owner)

    def to_post(self, place: Place) -> Entry | None:
        """The run on the screen if the student trained it, or else the last that they did. Never one from a link."""
        kept = self._visitor.store.kept
        own = {name: run for name, run in kept.items() if run.asked and not name.startswith(FILE_PREFIX)}
        return own.get(place.run) or max(own.values(), key=lambda run: run.changed, default=None)

    def post(self, place: Place) -> tuple[str, str]:
        """Returns the run's task and title."""
        kept = self.to_post(place)
        if not (kept and (run := self._visitor.store.find(kept.key))):
            raise InputError("Train a run of your own first. Press New run, and choose your own seed.")
        self.classroom.chart.post(self._visitor.owner, run)
        self.classroom.announce("chart")
        return run.task.name, kept.title

    def added_to(self, view: View, place: Place, news: Mapping[str, str]) -> View:
        """The view with the classroom's controls and votes. `news` must date from before the view was made."""
        on_chart = (place.page, place.group) == ("compare", "class")
        menu = [c for c in view.menu if c.id != "export" or self.teaching or not on_chart]
        if not self.teaching:
            label = "Following the teacher" if place.following else "Follow the teacher"
            menu.insert(1, button("follow", label, go(following=not place.following), value=place.following))
        if place.present:
            menu.insert(-1, button("join", "Address", go(join=not place.join), "q", value=place.join))
        toolbars = [list(row) for row in view.toolbars]
        if place.page == "compare" and toolbars:
            toolbars[-1] += self._chart_controls(place, on_chart)
        watched = {
            "chart": on_chart,
            "slide": not self.teaching and (place.following or view.lesson),
            "votes": self.teaching and view.lesson,
            "server": self.teaching,  # so that the teacher leads again after a restart
        }
        address = self.classroom.address if place.present and place.join else ""
        return replace(
            view,
            menu=menu,
            toolbars=toolbars,
            lesson=view.lesson and self._with_votes(view.lesson, place),
            invitation=invitation(address) if address else None,
            news={subject: news[subject] for subject, wanted in watched.items() if wanted},
            leading=self.teaching,
        )

    def _chart_controls(self, place: Place, on_chart: bool) -> list[Control]:
        kept = self.to_post(place)
        label = f"Post my run: {one_line(kept.title, 34)}" if kept else "Post my run"
        post = button("post", label, Action({"group": "class"}, Command.POST), "p")
        manage = button("class", "Remove or download…", Action(dialog=Dialog.CLASS))
        return [post, manage] if self.teaching and on_chart else [post]

    def _with_votes(self, lesson: LessonText, place: Place) -> LessonText:
        if not (poll := lesson.poll):
            return lesson
        votes, revealed = self.classroom.votes(poll.question), self.teachers_answer(place.lesson)
        if place.answer is not None:
            return replace(lesson, votes=_bars(poll, votes)) if votes and (self.teaching or revealed) else lesson
        if self.teaching:
            ask = Action(command=Command.ASK_AGAIN)
            again = [button("ask-again", "Ask again", ask, weight="quiet", hint="Clear the votes.")] if votes else []
            moves = [*lesson.moves[:1], *again, *lesson.moves[1:]]
            return replace(lesson, tally=counted(votes.total(), "vote"), moves=moves)
        if revealed is not False:
            return lesson
        # The teacher is asking this very question, so the answer waits for the teacher.
        own = self.own_vote(poll)
        answers = [replace(a, value=i == own, disabled=own not in (None, i)) for i, a in enumerate(lesson.answers)]
        moves = [replace(move, disabled=move.disabled or move.id == "lesson-next") for move in lesson.moves]
        tally = (
            "Choose one. You can vote only once."
            if own is None
            else "Your vote is counted. Wait for the teacher's answer."
        )
        return replace(lesson, answers=answers, moves=moves, tally=tally)
