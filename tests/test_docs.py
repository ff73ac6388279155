"""The manual's commands, examples and answers are run."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer

from core.experiments.methods import by_method
from core.parts.loading import load_parts
from core.run import Run
from core.training import trained
from visualizer.cli.commands import cli
from visualizer.pages.compare.pace import pace
from visualizer.pages.compare.page import bundled_group
from visualizer.paths import ROOT
from visualizer.views.table import comparison_table

PAGES = {path.name: path for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
TEXT = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
SLOW = ("README.md", "method.md", "using.md", "dyna-q.md", "pixels.md")
ONLY_PARSED = ("app", "tui", "table", "site", "check")  # they wait for a person, or take minutes


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", TEXT[name], flags=re.MULTILINE | re.DOTALL)


def smaller(text):
    return (
        re.sub(r"(budget.)(1200|600)", r"\g<1>60", text)
        .replace("0-4", "0-1")
        .replace('"max_episodes": 8', '"max_episodes": 3')
    )


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in sorted(PAGES)]
)
def test_commands_examples_and_links(name, dreampole, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    # A page's Python is one script. The project is made small, since at full size it takes minutes.
    if code := smaller("".join(blocks(name, "python"))):
        done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout and not done.returncode, done.stderr
    for line in smaller("".join(blocks(name, "sh"))).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "dreampole" and arguments[0] in ONLY_PARSED:
            typer.main.get_command(cli).commands[arguments[0]].make_context(arguments[0], arguments[1:])
        elif program == "dreampole":
            done = dreampole(*arguments, cwd=tmp_path)
            assert done.returncode == 0, done.stderr
    for target in re.findall(r"\]\((?!http)([^)#]+)", TEXT[name]):
        assert (PAGES[name].parent / target).exists()


def test_the_example_task_is_the_tested_one():
    assert blocks("tasks.md", "py")[0] in (ROOT / "examples/lander.py").read_text(encoding="utf-8")


def test_the_example_model_trains_and_the_proxy_is_the_tested_one(tmp_path, tiny_spec):
    (tmp_path / "parts.py").write_text(blocks("own-code.md", "py")[0])
    run = trained(Run(tiny_spec("model_width=128").with_parts(load_parts(tmp_path))))
    assert run.phases[0].model.size == 7 * 64 + 65 * 6
    assert blocks("hosting.md", "nginx") == [(ROOT / "examples/nginx.conf").read_text()]


def test_the_example_lesson_works(session_at, tmp_path):
    (tmp_path / "example.md").write_text(blocks("teaching.md", "markdown")[0], encoding="utf-8")
    view = session_at("page=lessons&lesson=example&answer=0", lessons=tmp_path).view()
    assert view.lesson.verdict.startswith("**Right")


def test_the_lab_sheets_answers_are_on_the_linked_pages(session_at):
    sheet = TEXT["teaching.md"].split("## The lab sheet")[1].split("\n## ")[0]
    questions, answers = (re.findall(r"^\d\. (.*)", part, flags=re.MULTILINE) for part in sheet.split("### Answers"))
    assert len(questions) == 8
    for question, answer in zip(questions, answers, strict=True):
        view = session_at(re.search(r"8501/\?([^)]*)", question)[1]).view()
        words = [view.sentence, view.table, view.meters, view.counts, view.player and view.player.sentences[:1]]
        assert not view.message
        assert all(quoted in str(words) for quoted in re.findall(r"\*\*(.+?)\*\*", answer)), answer


def test_the_papers_table_is_the_bundled_one():
    tables = [
        comparison_table(by_method(bundled_group(group)))
        for group in ("recipes", "table", "slow", "controls", "planning", "rollouts")
    ]
    for row in (row for table in [*tables, pace(bundled_group("pace")).table] for row in table.rows):
        assert "| " + " | ".join(row) + " |" in TEXT["results.md"]
