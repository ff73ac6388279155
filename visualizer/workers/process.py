"""A child process, and the connection on which it and its parent send each other bytes. Nothing is ever pickled."""

import os
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe, connection
from threading import Thread
from typing import Any

from core.errors import one_line
from visualizer.paths import ROOT

GO_ON, STOP = b"go on", b"stop"  # The pool answers each of a worker's reports with one of these.


class Child:
    """`multiprocessing` could start it too, but would import the user's main script again."""

    def __init__(self, module: str, **variables: str) -> None:
        self.connection, theirs = Pipe()
        inherited: dict[str, Any] = {"pass_fds": [theirs.fileno()]}
        if sys.platform == "win32":
            os.set_handle_inheritable(theirs.fileno(), True)
            inherited = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [theirs.fileno()]})}
        # With -P, a folder called `core` in the current directory cannot stand in for ours.
        command = [sys.executable, "-P", "-u", "-m", module, str(theirs.fileno())]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with theirs:
            self.popen = subprocess.Popen(command, env=os.environ | variables, **streams, **inherited)
        self._last_words = ""
        self._listener = Thread(target=self._pass_on_output, daemon=True)
        self._listener.start()

    def _pass_on_output(self) -> None:
        """It goes through `sys.stderr`, which the terminal app holds back while it has the screen."""
        assert self.popen.stdout
        with self.popen.stdout as output:
            while line := output.readline(10_000).decode(errors="replace"):
                self._last_words = line.strip() or self._last_words
                with suppress(OSError, ValueError, RuntimeError):  # If ours is closed, the child's is still read.
                    sys.stderr.write(line)

    @property
    def alive(self) -> bool:
        return self.popen.poll() is None

    def dismiss(self) -> str:
        """Ends it, and says how it ended."""
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(0.5)  # One that is already dying has its own exit code.
        killed = self.alive
        self.popen.kill()
        code = self.popen.wait()
        self.connection.close()
        self._listener.join(1)
        if code < 0 and not (killed and self._last_words):
            return f"by signal {-code}"
        return f"with “{one_line(self._last_words, 200) or code}”"


def parent() -> connection.Connection:
    """The child's end of the connection."""
    kind: type[connection.Connection] = getattr(connection, "PipeConnection", connection.Connection)  # for Windows
    return kind(int(sys.argv[1]))
