"""One worker process, seen from outside."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from threading import Thread

from core.errors import one_line
from visualizer.paths import ROOT
from visualizer.workers import wire


def launch(module: str, *arguments: str, **variables: str) -> subprocess.Popen[bytes]:
    # -P: a folder called `core` in the current directory must not stand in for ours.
    command, pipe = [sys.executable, "-P", "-m", module, *arguments], subprocess.PIPE
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path} | variables
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)


class WorkerProcess:
    def __init__(self, tasks: Sequence[str]) -> None:
        self.popen = launch("visualizer.workers.worker", *tasks)
        self._last_words = ""
        self._listener = Thread(target=self._pass_on_output, daemon=True)
        self._listener.start()

    def _pass_on_output(self) -> None:
        """Through `sys.stderr`, which the terminal app holds back while it has the screen."""
        assert self.popen.stderr
        with self.popen.stderr as output:
            while line := output.readline(10_000).decode(errors="replace"):
                self._last_words = line.strip() or self._last_words
                with suppress(OSError, ValueError, RuntimeError):  # closed, and the worker must still be drained
                    sys.stderr.write(line)

    @property
    def alive(self) -> bool:
        return self.popen.poll() is None

    def send(self, message: bytes) -> None:
        assert self.popen.stdin
        wire.send(self.popen.stdin, message)

    def receive(self) -> bytes:
        assert self.popen.stdout
        return wire.receive(self.popen.stdout)

    def dismiss(self) -> str:
        """Ends it, and says how it ended."""
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(0.5)  # one that is dying by itself has its own exit code
        slow = self.alive  # to die, as on a busy machine
        self.popen.kill()
        code = self.popen.wait()
        for pipe in (self.popen.stdin, self.popen.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()
        self._listener.join(1)
        return (
            f"by signal {-code}"
            if code < 0 and not (slow and self._last_words)
            else f"with “{one_line(self._last_words, 200) or code}”"
        )
