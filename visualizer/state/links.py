"""From an address to a place that can be shown, and back."""

from pathlib import Path

from core.errors import InputError, quoted
from visualizer import bundled
from visualizer.pages.lessons.files import lesson_files
from visualizer.pages.lessons.page import opening
from visualizer.pages.lessons.runs import PREFIX as LESSON_PREFIX
from visualizer.pages.pixels.sliders import chosen_latents
from visualizer.pages.watch import driving
from visualizer.store.comparisons import start_comparison
from visualizer.store.entry import comparison_fields, comparison_key, name_in
from visualizer.store.runs import open_run
from visualizer.store.store import Store
from visualizer.views.place import OWN_COMPARISON, RUN_DEFAULTS, Place, place_at


def arrive(link: str, store: Store, lessons: Path | None) -> tuple[Place, list[str]]:
    """The place, with whatever it names opened or started, and a list of what had to be ignored."""
    place, ignored = place_at(link)
    if place.page == "lessons":
        files = lesson_files(lessons)
        if place.lesson and place.lesson not in files:
            ignored.append(f"lesson={quoted(place.lesson)} (no such lesson)")
        if place.lesson not in files:
            place = place.changed({"lesson": "", "answer": None})
        elif place.answer is not None:
            place = opening(files, place.lesson).follow(link)[0]

    def ignore(what: str, error: InputError) -> None:
        ignored.append(f"{what} ({str(error).rstrip('.')})")

    if place.run.startswith(LESSON_PREFIX):
        for name in (files := lesson_files(lessons)):
            opening(files, name)  # reading a lesson makes its run file known
    try:
        if not place.shows_a_run and not store.find(place.run):  # nobody asked for it, so it is not trained
            place = place.changed(RUN_DEFAULTS | {"run": bundled.OPENING})
        place = place.changed({"run": open_run(store, place.run)})
    except InputError as error:
        ignore("the run", error)
        place = place.changed(RUN_DEFAULTS | {"run": bundled.DEFAULT})
    run = store.find(place.run)
    assert run
    if place.moment and place.moment >= len(run.phases) and not store.job(place.run):
        ignored.append(f"moment={place.moment} (the run ends at {len(run.phases) - 1})")
        place = place.changed({"moment": None})
    try:
        chosen_latents(run, place) if run.task.channels else driving.start_of(run.task, place)
        driving.forced_of(run.task, place), driving.push_of(run.task, place)
    except InputError as error:
        ignore("the start and the forced actions", error)
        place = place.changed(driving.HANDS_OFF)
    if place.methods and (place.page, place.group) == ("compare", "yours"):
        try:
            key = store.at_hand(wanted := comparison_key(place)) or start_comparison(store, name_in(wanted), True)
            place = place.changed(comparison_fields(key))
        except InputError as error:
            ignore("the comparison", error)
    return place, ignored


def link_to(place: Place, moment: int, lessons: Path | None) -> str:
    if place.following:
        return "following=1"
    place = place if place.page == "watch" else place.changed({"simple": False})
    if (place.page, place.group) != ("compare", "yours"):
        place = place.changed({name: getattr(Place(), name) for name in OWN_COMPARISON})
    if place.page == "lessons" and place.answer is None:
        return Place(page="lessons", lesson=place.lesson, present=place.present, join=place.join).link()
    if place.page == "lessons":
        return place.link(opening(lesson_files(lessons), place.lesson).changed({"lesson": ""}))
    if place.page == "compare":
        shown = place.model_dump(
            include={"page", "present", "join", "group", "cost", "window", "board", *OWN_COMPARISON}
        )
        return Place(**shown).link()
    if place.page == "train":  # It opens at the first phase, so the latest has to be asked for.
        return place.link(Place(moment=0))
    # With nothing else to say, the link would mean the opening picture.
    return place.link() if place != Place() else place.changed({"moment": moment}).link()


def keeping_the_run(place: Place, previous: Place, link: str) -> Place:
    """Going back to a page that shows no run leaves the current one open."""
    if not place.shows_a_run and "run=" not in link and place.run == bundled.OPENING:
        return place.changed(previous.model_dump(include={"run", "seed", "mode", *RUN_DEFAULTS}))
    return place
