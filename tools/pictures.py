"""Make the pictures in the README and the docs again."""

import asyncio
import subprocess
import sys

from tools.browser import chromium, serving, visit
from visualizer.paths import ASSETS
from visualizer.state.room import Room
from visualizer.state.session import Session
from visualizer.terminal.app import DreampoleApp
from visualizer.workers.limits import Limits
from visualizer.workers.pool import WorkerPool

FOLDER = ASSETS / "pictures"


async def terminal_picture(session: Session) -> str:
    app = DreampoleApp(session)
    async with app.run_test(size=(110, 32)) as pilot:
        await pilot.press("j", *["right"] * 8)
        return app.export_screenshot(title="dreampole tui")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    room = Room(WorkerPool(Limits()))
    session = Session(room, room.visitor("pictures", "pictures"))
    episode, seed = session.run.phases[session.moment].episode, session.place.seed
    for name, options in (
        ("watch.gif", [session.place.run, f"--episode={episode}", f"--seed={seed}"]),
        ("dream.gif", ["pixels", "--episode=4", "--seed=7"]),
    ):
        command = ["export", *options, "--force", f"--out={FOLDER / name}"]
        subprocess.run([sys.executable, "-m", "dreampole", *command], check=True)
    terminal = asyncio.run(terminal_picture(session))

    with serving() as served, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        visit(
            page, f"{served.url}?page=train&run={session.place.run}&moment={session.run.moment_after(33)}&step=7"
        ).wait_for_timeout(2500)
        page.screenshot(path=FOLDER / "train.png")
        visit(page, f"{served.url}?page=train&run=maze&moment=2&move=30&step=40").wait_for_timeout(2500)
        page.screenshot(path=FOLDER / "maze.png")
        page = browser.new_page(offline=True)  # the picture names a web font
        page.set_content(terminal)
        page.locator("svg").screenshot(path=FOLDER / "terminal.png")


if __name__ == "__main__":
    main()
