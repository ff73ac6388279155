"""The installed name. Importing it puts `core` and `visualizer` on the path, wherever they were installed."""

import sys
from pathlib import Path

# A wheel holds the project's tree inside this package; a clone holds it beside.
_here = Path(__file__).resolve().parent
sys.path.insert(0, str(_here if (_here / "app.py").exists() else _here.parent))


def main() -> None:
    from visualizer.terminal import cli

    cli.main()
