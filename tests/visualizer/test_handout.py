"""Follows each "See it" of the homework: it starts the run with an answer, and presses what the handout has in bold."""

import re

import pytest

from core.parts.loading import load_parts
from core.run import Run
from core.spec import Spec
from core.training import trained
from tests.answers import edited
from visualizer.paths import ROOT

HANDOUT = (ROOT / "assets/homework/README.md").read_text(encoding="utf-8")
RECIPES = {"the paper's method": "paper", "the fast recipe": "fast", "(MPC)": "mpc", "of Dyna-Q": "dyna-q"}


@pytest.fixture
def see(session_at, tmp_path):
    def follow(exercise, *edits, episodes):
        """The view after each press. The run is cut short at `episodes`, to save time."""
        text = re.search(rf"`{exercise}`\n.*?\*\*See it\.\*\* ([^\n]*)", HANDOUT, re.DOTALL)[1]
        (recipe,) = (name for words, name in RECIPES.items() if words in text)
        changes = " ".join(map("=".join, re.findall(r"`(\w+)` = (\d+)", text)))
        changes += "".join(f" {name}=false" for name in re.findall(r"`(\w+)` turned off", text))
        (tmp_path / "parts.py").write_text(edited(exercise, *edits))
        spec = Spec.parse(
            f"{'maze' if '`maze`' in text else 'cartpole'} {recipe} 1 {changes} max_episodes={episodes}",
            load_parts(tmp_path),
        )
        session, views = session_at("page=train"), []
        session.open(trained(Run(spec)))
        session.use("first")
        session.use("next")
        for label in re.findall(r"\*\*(.+?)\*\*", text):
            shown = [c for c in session.view().controls.values() if c.weight != "spare" and not c.disabled]
            presses = {c.label: (c.id,) for c in shown} | {o.label: (c.id, o.value) for c in shown for o in c.options}
            session.use(*presses[label])
            views.append(session.view(whole=True))
        assert not (views[-1].caveats or views[-1].message)
        return views

    return follow


def test_balancing_catches_more_falls_and_expects_too_many(see):
    balanced, uniform = (
        see("sampler", *edits, episodes=12)[-1].facts for edits in ((), ("len(ends) == 0 or", "True or"))
    )
    assert int(balanced["caught"]) > int(uniform["caught"])
    assert float(balanced["bias"]) > 1 > float(uniform["bias"])


def test_the_reward_loss_ends_smallest(see):
    (view,) = see("model_loss", episodes=2)
    assert min(view.plots[-1].series[:3], key=lambda series: series.y[-1]).name == "reward"


def test_without_std_the_worlds_part_at_once(see):
    right, wrong = (see("model_step", *edits, episodes=2)[-1].player for edits in ((), (" * std", "")))
    assert wrong.parts_at == 1
    assert (right.parts_at or right.steps) > 5


@pytest.mark.slow
def test_a_fall_has_a_far_lower_last_advantage_than_a_time_limit(see):
    def last_bar(view):
        return max((s.x[-1], s.y[-1]) for s in view.plots[1].series if len(s.x))

    (fell_at, fall), (cut_at, cut) = map(last_bar, see("advantage", episodes=25))
    assert fell_at < cut_at == 199
    assert fall < -abs(cut)


def test_the_flipped_actor_learns_to_fall(see):
    (view,) = see("a2c_loss", "actor = -", "actor = ", episodes=6)
    assert next(series for series in view.curve.series if len(series.x) == 6).y[-1] < 15


def test_the_planner_shows_its_fan(see):
    assert any(track.futures for track in see("planner", episodes=2)[-1].player.tracks.values())


@pytest.mark.slow
def test_the_mean_of_the_next_values_gives_lower_values_than_the_largest(see):
    def total(view):
        return sum(float(cell.text.lstrip("<") or 0) for cell in view.player.panels[1].grid.cells_at(10**4))

    right, wrong = (see("planning_update", *edits, episodes=2)[-1] for edits in ((), ("np.max", "np.mean")))
    assert total(right) > total(wrong) > 0
