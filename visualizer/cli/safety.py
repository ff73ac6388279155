"""Keeping work that is interrupted, or that cannot be saved where it was meant to go."""

import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from core.errors import InputError
from core.files import writing
from visualizer.cli.output import remark

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@dataclass
class Interruption:
    exit_code: int = 0  # stays 0 if there was none


@contextmanager
def interruptible() -> Iterator[Interruption]:
    """Ctrl-C, a kill or a closed terminal ends the block. After it they are ignored, so that the work can be saved."""
    interruption, working = Interruption(), True

    def stop(number: int, _: object) -> None:
        if working and not interruption.exit_code:
            interruption.exit_code = 128 + number
            raise KeyboardInterrupt

    for number in STOPS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)
    try:
        yield interruption
    except KeyboardInterrupt:
        interruption.exit_code = interruption.exit_code or 128 + signal.SIGINT
    except OSError:  # drawing on a terminal that has just closed
        if not interruption.exit_code:
            raise
    finally:
        working = False


def keep(data: bytes, path: Path, overwrite: bool) -> InputError | None:
    """Write a file, or failing that a copy in the temporary folder. The failure is returned, to be raised later."""
    rescue = Path(tempfile.gettempdir(), f"dreampole-{os.urandom(4).hex()}{path.suffix[:12]}")
    failures = []
    for target in (path, rescue):
        try:
            with writing(target, overwrite) as file:
                file.write(data)
        except InputError as error:
            failures.append(error)
        else:
            if failures:
                return InputError(f"{failures[0]} It was saved as {target} instead.")
            remark(f"Saved {target}")
            return None
    return failures[0]
