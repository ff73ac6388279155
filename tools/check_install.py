"""Install Dreampole into a fresh environment and use it from another folder.

By default this builds a wheel and borrows the running environment's dependencies, which takes seconds.
With `--git` it installs this repository's last commit from its URL, dependencies and all.
"""

import os
import pty
import site
import subprocess
import sys
import termios
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.browser import chromium, serving, visit
from visualizer.paths import ROOT


def run(*command: object, cwd: Path) -> None:
    subprocess.run([str(part) for part in command], cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def require(holds: object, complaint: str) -> None:
    if not holds:
        sys.exit(complaint)


def install(folder: Path, from_git: bool) -> Path:
    """Returns the new environment's site-packages."""
    venv.create(folder / "env")
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "install"]
    packages = next(folder.glob("env/lib/*/site-packages"))
    if from_git:
        pins = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
        run(*pip, *(pin for pin in pins if pin.startswith("torch")), f"git+{ROOT.as_uri()}", cwd=folder)
    else:
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=folder)
        run(*pip, "--no-deps", next(folder.glob("*.whl")), cwd=folder)
        # A path named in a .pth file is not searched for further .pth files, so the clone stays out of reach.
        (packages / "borrowed.pth").write_text(site.getsitepackages()[0], encoding="utf-8")
    return packages


def use_terminal_app(dreampole: Path, cwd: Path) -> None:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    with subprocess.Popen([dreampole, "tui", "mine"], cwd=cwd, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        seen = b""
        while b"REAL" not in seen:
            seen += os.read(ours, 65536)  # fails if the app has died
        process.kill()


def check_types(folder: Path) -> None:
    """What an editor sees of the installed package, down to the types that it gets from `core`."""
    code = "import dreampole as d; reveal_type(d.trained(d.Run(d.Spec.of())).spec.task.time_limit)"
    (folder / "user.py").write_text(code, encoding="utf-8")
    python = ["--python-executable", str(folder / "env/bin/python")]
    # Only our own types are in question, and reading the libraries' would take a minute.
    skipped = "[mypy-numpy.*,torch.*,pandas.*,gymnasium.*]\nfollow_imports=skip\nfollow_imports_for_stubs=true"
    (folder / "mypy.ini").write_text(f"[mypy]\nstrict=true\n{skipped}", encoding="utf-8")
    seen = subprocess.run(
        [sys.executable, "-m", "mypy", *python, "user.py"], cwd=folder, capture_output=True, text=True
    )
    require(seen.returncode == 0 and 'int"' in seen.stdout, f"The installed types are not visible: {seen}")


def main(from_git: bool) -> None:
    os.environ.pop("PYTHONPATH", None)
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["DREAMPOLE_DATA"] = str(folder / "data")
        packages, dreampole = install(folder, from_git), folder / "env/bin/dreampole"
        strays = {"core", "visualizer", "assets", "app", "app.py"} & {path.name for path in packages.iterdir()}
        require(not strays, f"The install put {strays} at the top of site-packages.")
        installed = set((packages / "dreampole").rglob("*"))
        size = sum(path.stat().st_size for path in installed) / 1e6

        run(dreampole, "train", "--recipe", "fast", "--set", "max_episodes=3", "--out", "mine", cwd=folder)
        for kind in ("gif", "html", "png", "svg", "csv"):
            run(dreampole, "export", "mine", "--out", f"out.{kind}", cwd=folder)
        run(dreampole, "homework", "week", cwd=folder)
        marked = subprocess.run([dreampole, "check", "week"], cwd=folder, capture_output=True, text=True)
        require("0 of 7 pass" in marked.stdout, f"The homework was not marked: {marked.stderr}")
        use_terminal_app(dreampole, folder)
        check_types(folder)
        with serving([str(dreampole), "app", "--port"]) as served, chromium() as browser:
            page = visit(browser.new_page(), f"{served.url}?page=train&run=cartpole,a2c,0,max_episodes=2")
            page.get_by_text("Not solved by real episode 2").wait_for()
            hosts = {link.laddr.ip for link in served.process.net_connections() if link.status == "LISTEN"}
            require(hosts == {"127.0.0.1"}, f"The installed app listens on {hosts}.")

        written = set((packages / "dreampole").rglob("*")) - installed
        require(not written, f"Using the package wrote inside it: {written}")
    print(f"The installed package, of {size:.0f} MB, trains, exports, marks homework, and runs both apps.")


if __name__ == "__main__":
    main("--git" in sys.argv)
