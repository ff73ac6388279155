"""Strokes on a maze. Those in a row at one episode make a single fork, so that they do not fill the run menu."""

from dataclasses import dataclass

from core.spec import Spec
from visualizer.store.entry import name_in
from visualizer.store.runs import forked, start_run
from visualizer.store.store import Store
from visualizer.views.actions import Redrawn


@dataclass
class Drawing:
    original: str = ""  # the key of the run that the first stroke was made on
    draft: str = ""  # that of the run that the latest stroke made
    title: str = ""  # the draft's, as it was given
    after: int = 0

    def apply(self, store: Store, key: str, redrawn: Redrawn) -> str:
        """The key of the run in the new maze."""
        after, changes = redrawn
        entry = store.kept.get(key)
        renamed = not entry or entry.title != self.title
        replacing = (key, after) == (self.draft, self.after) and not renamed and store.find(self.original)
        original = self.original if replacing else key
        run = store.find(original)
        assert run
        if after:
            name, spec = forked(name_in(original), run.spec, after, changes)
        else:  # nothing has been learned yet, so it is a new run
            values = run.spec.values(run.spec.stages[0]) | dict(changes)
            spec = Spec.of(run.spec.recipe, run.spec.seed, run.task, values).with_parts(run.spec.parts)
            name = spec.text
        if replacing:
            store.delete(key, for_good=False)  # Back undoes a stroke, by training the earlier drawing again
        self.draft = start_run(store, name, spec, original if after else "")
        self.original, self.title, self.after = original, store.kept[self.draft].title, after
        return self.draft
