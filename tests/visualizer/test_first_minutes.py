"""What a newcomer meets, and what is kept out of their way."""

import pytest

from core.errors import InputError
from core.experiments.comparison import parse_methods, trials
from core.recipes import RECIPES, ignored_by, offered_settings, recipe_settings
from core.run import Run
from core.settings import Settings
from core.spec import Spec
from core.tasks import TASKS
from core.training import trained
from visualizer import bundled
from visualizer.pages.lessons.files import lesson_files

LESSON = lesson_files()["2-compounding"].read_text(encoding="utf-8")


def painted(view):
    return {name for name, control in view.controls.items() if control.weight != "spare" and control.kind != "hidden"}


def test_the_bare_address_explains_itself_and_leads_to_lesson_0(session_at):
    view = (session := session_at()).view()
    assert painted(view) == {"page", "run", "first-lesson", "moment", "seed", "more"}
    assert all(words in "".join(text for text, _ in view.caption) for words in ("pole", "network", "world model"))
    assert [(plot.name, bool(plot.meaning)) for plot in view.plots] == [("error", True), ("terminal", True)]
    assert {"world model", "terminal probability", "diverge"} <= set(view.terms)
    assert painted(session_at(session.link).view()) == painted(view)
    session.use("first-lesson")
    assert session.view().lesson.title == "0. Why learn a model?"


@pytest.mark.parametrize(("control", "value"), [("more", None), ("mode", "one-step"), ("overlay", None)])
def test_the_other_controls_come_by_one_click_or_by_being_used(session_at, control, value):
    (session := session_at()).use(control, value)
    assert {"mode", "overlay", "drive", "new", "export"} <= painted(session.view()) and not session.view().caption
    assert "mode" in painted(session_at("simple=1&mode=own-actions").view())


def test_train_opens_at_the_first_phase_and_a_link_can_still_ask_for_the_last(session_at):
    (arrived := session_at()).use("page", "train")
    (from_the_end := session_at("run=fast")).use("page", "train")
    for session in (session_at("page=train"), arrived, from_the_end):
        assert (session.moment, session.view().controls["next"].disabled) == (0, False)
    arrived.use("finish")
    assert session_at(arrived.link).moment == len(arrived.run.phases) - 1
    from_the_end.use("page", "watch")
    assert not from_the_end.view().caveats


def test_a_solved_runs_imagined_fall_is_explained(session_at):
    assert "nothing corrects" in session_at("run=paper&seed=1").view().player.sentences[0]


def test_the_contents_has_every_lesson_and_a_teachers_renumbers_none(session_at, tmp_path):
    (tmp_path / "2.5-more.md").write_text("\n".join(line for line in LESSON.split("\n") if "Reading" not in line))
    session = session_at("page=lessons", lessons=tmp_path)
    cards = session.view().controls["lesson"].options
    numbers = ["0", "0.1", "0.2", "0.3", "1", "2", "2.5", *map(str, range(3, 13)), "12.1", "12.2", "13", "14", "15"]
    assert [card.label.split(". ")[0] for card in cards] == numbers
    assert all(card.hint and card.note and card.picture for card in cards if card.value != "2.5-more")
    assert (cards[6].group, cards[6].picture, len({card.group for card in cards})) == (cards[5].group, "", 6)
    session.use("lesson", "3-coverage")
    assert session.view().lesson.title.startswith("3. ")


def test_a_clickers_back_goes_to_the_previous_answer(session_at):
    (session := session_at("page=lessons&lesson=2-compounding&present=1")).use("lesson-previous")
    assert (session.place.lesson, bool(session.view().lesson.verdict)) == ("1-supervised", True)


def test_the_run_menu_has_topics_and_says_how_each_run_stands(session_at, tiny):
    session, run = session_at(), tiny()
    for opened in (run, run.branch(run.spec, 3)):
        session.open(opened)
    options = session.view().controls["run"].options
    assert options[0].label.endswith("· solved")
    assert len({option.group for option in options if option.value in bundled.index()}) == 8
    assert [o.label.split(" · ")[1] for o in options if o.group == "Your runs"] == ["not solved", "interrupted"]


def test_nothing_is_shown_about_terminals_where_nothing_ends(session_at):
    watch, inspect = (session_at(f"run=pendulum&page={page}").view() for page in ("watch", "inspect"))
    assert not watch.player.panels[1].gauge and "terminal" not in [plot.name for plot in watch.plots]
    assert "terminal" not in [option.value for option in inspect.controls["view"].options]


def test_only_the_papers_tab_has_the_papers_figures(session_at):
    usual, papers = (session_at(f"page=compare&group={group}").view() for group in ("recipes", "slow"))
    assert ("261" in str(usual.table), "261" in str(papers.table)) == (False, True)
    assert [len(papers.controls[name].options) for name in ("group", "paper")] == [6, 3]


OTHER_VALUES = {"target": "state", "ensemble": 2, "terminal_share": 0.3, "gae_lambda": 0.5, "most_effort": 3}
BRIEF = {
    "a2c": {},
    "paper": {"k": 1, "d": 2, "n": 2, "first_fit_updates": 3, "fit_updates": 2},
    "fast": {"n": 32, "first_fit_updates": 3, "fit_updates": 2},
    "mpc": {"candidates": 4, "lookahead": 4, "first_fit_updates": 3, "fit_updates": 2},
}


@pytest.mark.parametrize("recipe", BRIEF)
def test_a_setting_that_is_called_ignored_changes_nothing(recipe):
    def learned(**changes):
        run = trained(Run(Spec.of(recipe, settings=BRIEF[recipe] | {"max_episodes": 3} | changes)))
        return run.returns, run.latest("agent", -1).tobytes() if recipe != "mpc" else run.latest("model", -1).tobytes()

    usual, expected = recipe_settings(recipe), learned()
    # An agent that nothing uses still draws its first weights, so its width changes the random numbers that follow.
    for name in usual.ignored - {"agent_width"}:
        value = getattr(usual, name)
        other = OTHER_VALUES.get(name) or (not value if isinstance(value, bool) else 2 * value + 1)
        try:
            assert learned(**{name: other}) == expected, name
        except InputError:  # It is refused, since it needs another setting.
            continue


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_offers_five_main_settings_and_none_that_it_ignores(recipe):
    main, advanced = offered_settings(recipe)
    assert len(main) == 5
    assert sorted([*main, *advanced, *ignored_by(recipe, recipe_settings(recipe))]) == sorted(Settings.model_fields)


@pytest.mark.parametrize("methods", ["a2c horizon=1,5", "fast candidates=8,16", "mpc; mpc actor_rate=0.1"])
def test_a_sweep_that_would_change_nothing_is_refused(methods):
    with pytest.raises(InputError, match="would have no effect"):
        trials(TASKS["cartpole"], parse_methods(methods), [0])
