"""The web app, timed inside a real browser from the key press to the frame after the picture is whole."""

import time
from collections.abc import Mapping
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, ViewportSize

from benchmarks.report import report, report_times
from tools.browser import STREAMLIT, Served, chromium, serving, visit

SIZE: ViewportSize = {"width": 1280, "height": 720}

# Resolves with the milliseconds from the next key press or click until `changed` has, and every chart is drawn.
STOPWATCH = """(stage, [selector, attribute]) => {
  const read = (node = stage.querySelector(selector) ?? stage) => node.dataset[attribute] ?? node.textContent;
  const before = read();
  window.stopwatch = new Promise((resolve) => {
    const start = (event) => {
      const check = () => read() !== before && !stage.querySelector(".plot:not([data-drawn])")
        ? setTimeout(() => resolve(performance.now() - event.timeStamp))
        : requestAnimationFrame(check);
      requestAnimationFrame(check);
    };
    for (const type of ["keydown", "click"]) window.addEventListener(type, start, { once: true, capture: true });
  });
}"""
FRAMES = """(player) => new Promise((resolve) => {
  let frames = 0;
  new MutationObserver(() => frames++).observe(player, { attributeFilter: ["data-step"] });
  setTimeout(() => resolve(frames / 1.5), 1500);
})"""
STEP, ANSWER, PHASE = ("[data-step]", "step"), (":scope", "handled"), (".diagram h2", "none")


def timed(page: Page, keys: str, changed: tuple[str, str] = ANSWER) -> list[float]:
    times = []
    for key in keys.split():
        page.get_by_test_id("stage").evaluate(STOPWATCH, changed)
        page.keyboard.press(key)
        times.append(page.evaluate("window.stopwatch"))
        page.wait_for_timeout(120)
    return times


def click(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_timeout(700)


def launch(browser: Browser, folder: Path) -> None:
    (empty := folder / "empty.py").write_text("import streamlit as st\nst.write('hello')\n", encoding="utf-8")
    quiet = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--browser.serverAddress=localhost"]
    apps = {
        "empty": ([*STREAMLIT[:4], str(empty), *quiet, *STREAMLIT[5:]], "text=hello"),
        "ours": (STREAMLIT, "[data-testid=player]:not([data-step='0'])"),
    }
    seconds: dict[str, list[float]] = {name: [] for name in apps}
    for _ in range(5):
        for name, (command, painted) in apps.items():
            with browser.new_page(viewport=SIZE) as page:
                began = time.perf_counter()
                with serving(command) as served:
                    page.goto(served.url, wait_until="commit")
                    while not page.locator(painted).count():
                        time.sleep(0.02)
                    seconds[name].append(time.perf_counter() - began)
    ours, bare = median(seconds["ours"]), median(seconds["empty"])
    report("web: launch to moving picture / empty app", ours / bare, "x", 1.5, note=f"({ours:.2f} s, {bare:.2f} s)")


def playback(page: Page, served: Served) -> None:
    sent: list[object] = []
    page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    visit(page, f"{served.url}?mode=one-step&step=0").wait_for_timeout(5000)
    report_times("web: key to picture", timed(page, "ArrowRight " * 20, STEP), 33)
    for key in ("+", "+", "Home"):
        page.keyboard.press(key)
    before = len(sent)
    page.keyboard.press("Space")
    report("web: playback", page.get_by_test_id("player").evaluate(FRAMES), "frames/s", least=50)
    report("web: messages to the server during playback", len(sent) - before, "", 0)


def one_run(page: Page, url: str, name: str, link: str) -> None:
    def at(rest: str, warm_up: str) -> Page:
        timed(visit(page, f"{url}?{link}&{rest}"), warm_up)
        return page

    at("page=watch", "m")
    for what, keys in {"mode": "m " * 6, "start": "s " * 6, "moment": "[ " * 6}.items():
        report_times(f"web, {name}: change {what}", timed(page, keys), 150)
    report_times(f"web, {name}: driven step", timed(at("drive=1&step=0", "a"), "d a " * 4), 100)
    report_times(
        f"web, {name}: step a phase", timed(at("page=train&moment=", "ArrowLeft " * 4), "ArrowLeft " * 12), 150
    )
    report_times(f"web, {name}: first look at each Inspect view", timed(at("page=inspect", "["), "i " * 4), 300)
    views = [f"view={view}" for view in ("horizon", "terminal", "audit", "surprise")]
    views += [f"view=map&layer={layer}" for layer in ("error", "parting", "terminal", "policy", "value")]
    for view in views:
        label = view.removeprefix("view=").replace("&layer=", " of ")
        report_times(f"web, {name}: inspect {label}", timed(at(f"page=inspect&{view}", "["), "[ " * 3), 300)


def live(page: Page, url: str) -> None:
    times = []
    for seed in range(50, 54):
        visit(page, f"{url}?page=train&moment=2")
        click(page, "New run…")
        page.get_by_label("seed", exact=True).fill(str(seed))
        page.get_by_label("seed", exact=True).blur()
        page.wait_for_timeout(700)
        page.get_by_test_id("stage").evaluate(STOPWATCH, PHASE)
        page.get_by_role("button", name="Start training").click()
        times.append(page.evaluate("window.stopwatch"))
        page.get_by_text("Solved in").wait_for()
    report_times("web: a new run's first episode", times, 500)
    visit(page, f"{url}?page=train&moment=1&run=cartpole,paper,5,stop_when_solved=false").wait_for_timeout(2500)
    report_times("web: step a phase during training", timed(page, "ArrowRight " * 16, PHASE), 150)
    page.keyboard.press("x")
    timed(visit(page, f"{url}?page=compare"), "a")
    report_times("web: compare, change axis or methods", timed(page, "a a a g g"), 300)
    timed(visit(page, f"{url}?page=lessons"), "PageDown")
    report_times("web: lessons, next or reveal", timed(page, "PageDown " * 16))


def uploaded(page: Page, url: str, name: str, path: Path) -> str:
    """The run's part of a link."""
    click(visit(page, f"{url}?run=paper"), "Open or save…")
    page.locator("input[type=file]").set_input_files(path)
    began = time.perf_counter()
    page.wait_for_url("**/*run=file*")
    report(f"web, {name}: upload {path.stat().st_size / 1e6:.0f} MB", time.perf_counter() - began, "s")
    return next(part for part in page.url.split("&") if part.startswith("run="))


def other_task(name: str, task: str, path: Path) -> None:
    with chromium() as browser, serving(after_port=["--", "--task", task]) as served:
        page = browser.new_page(viewport=SIZE)
        link = uploaded(page, served.url, name, path)
        visit(page, f"{served.url}?{link}&seed=20").wait_for_selector("[data-film=true]")
        waits = []
        for _ in range(3):
            timed(page, "s")
            began = time.perf_counter()
            page.wait_for_selector("[data-film=true]")
            waits.append(1000 * (time.perf_counter() - began) + 120)
        report_times(f"web, {name}: the environment's own frames", waits)
        one_run(page, served.url, name, link)


def planner() -> None:
    with chromium() as browser, serving() as served:
        page = browser.new_page(viewport=SIZE)
        for name in ("mpc", "mpc-pendulum"):
            visit(page, f"{served.url}?run={name}&moment=18").wait_for_timeout(4000)
            firsts = []
            for _ in range(5):
                firsts += timed(page, "s")
                page.wait_for_timeout(2000)
            report_times(f"web, {name}: the first fan of a new episode", firsts, 300)
            report_times(f"web, {name}: another round", timed(page, "g " * 4), 300)
            for key in ("+", "+", "Home", "Space"):
                page.keyboard.press(key)
            most = 50 if name == "mpc" else 40  # Pendulum has only that many steps a second to show
            report(f"web, {name}: playback", page.get_by_test_id("player").evaluate(FRAMES), "frames/s", least=most - 1)
        timed(visit(page, f"{served.url}?run=mpc&moment=18&page=inspect"), "[")
        report_times("web, mpc: first look at each Inspect view", timed(page, "i " * 6), 300)


def measure(runs: Mapping[str, Path], folder: Path) -> None:
    with chromium() as browser:
        launch(browser, folder)
        with serving() as served, browser.new_page(viewport=SIZE) as page:
            playback(page, served)
            one_run(page, served.url, "bundled", "run=paper")
            for name, path in list(runs.items())[1:]:
                one_run(page, served.url, name, uploaded(page, served.url, name, path))
            one_run(page, served.url, "acrobot", "run=acrobot")
            live(page, served.url)
            status = Path(f"/proc/{served.process.pid}/status").read_text(encoding="ascii")
            report("web: the server's peak memory", int(status.split("VmHWM:")[1].split()[0]) / 1000, "MB")
