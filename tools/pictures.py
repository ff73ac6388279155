"""Make the pictures in the README and the docs again."""

import asyncio
import io
import subprocess
import sys

from PIL import Image
from playwright.sync_api import Page

from tools.browser import chromium, serving, visit
from visualizer.paths import ASSETS
from visualizer.state.room import Room
from visualizer.state.session import Session
from visualizer.terminal.app import DreampoleApp
from visualizer.workers.limits import Limits
from visualizer.workers.pool import WorkerPool

FOLDER = ASSETS / "pictures"
COURSE = (
    "page=train&run=maze&moment=2&move=30&step=40",
    "run=mcts&moment=30&simulations=100&decision=3&step=100",
    "run=pixels&moment=12&step=9",
    "page=compare",
)


def course_picture(page: Page, url: str) -> Image.Image:
    """Four pages of the app, two by two."""
    sheet = Image.new("RGB", (1608, 908), "#dfe3ea")
    for index, link in enumerate(COURSE):
        visit(page, f"{url}?{link}").wait_for_timeout(2500)
        page.get_by_text("CEM …").wait_for(state="detached", timeout=240_000)
        shot = Image.open(io.BytesIO(page.screenshot())).resize((800, 450), Image.Resampling.LANCZOS)
        sheet.paste(shot, (808 * (index % 2), 458 * (index // 2)))
    return sheet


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
        course_picture(page, served.url).save(FOLDER / "course.png", optimize=True)
        page = browser.new_page(offline=True)  # the picture names a web font
        page.set_content(terminal)
        page.locator("svg").screenshot(path=FOLDER / "terminal.png")


if __name__ == "__main__":
    main()
