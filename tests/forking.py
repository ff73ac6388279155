"""Processes that are forked from one that has already imported torch, which would cost each of them seconds.

They run the real command and the real worker. The browser's tests, and those of signals, still start theirs afresh.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from time import monotonic, sleep

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    ["core.training", "visualizer.cli.learning", "visualizer.cli.reading", "visualizer.export"]
)


def _run(module, arguments, cwd, variables, streams, passed):
    for number, stream in enumerate(streams, 1):
        os.dup2(stream.fileno(), number)
    sys.stdout.reconfigure(write_through=True)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv = [module, *(str(connection.fileno()) for connection in passed), *arguments]
    runpy.run_module(module, run_name="__main__")


class Forked:
    """As much of `subprocess.Popen` as Dreampole uses."""

    def __init__(self, module, arguments, cwd, variables, streams, passed=()):
        streams, passed = ([Connection(os.dup(number)) for number in numbers] for numbers in (streams, passed))
        self._process = FORKS.Process(target=_run, args=(module, arguments, cwd, variables, streams, passed))
        self._process.start()
        self._lock, self.pid = Lock(), self._process.pid
        for connection in (*streams, *passed):
            connection.close()

    def poll(self):
        with self._lock:
            return self._process.exitcode

    def wait(self, timeout=240):
        deadline = monotonic() + timeout
        while (code := self.poll()) is None:
            if monotonic() > deadline:
                raise subprocess.TimeoutExpired("a forked process", timeout)
            sleep(0.005)
        return code

    def kill(self):
        if self.poll() is None:
            self._process.kill()


def worker(command, env, pass_fds, **_):
    """Takes the place of `subprocess.Popen` for a `Child`."""
    ours, theirs = os.pipe()
    process = Forked(command[-2], [], Path.cwd(), env, [theirs, theirs], pass_fds)
    os.close(theirs)
    process.stdout = os.fdopen(ours, "rb")
    return process


def command(arguments, cwd):
    with TemporaryFile("w+", encoding="utf-8") as out, TemporaryFile("w+", encoding="utf-8") as err:
        code = Forked("dreampole", arguments, cwd, dict(os.environ), [out.fileno(), err.fileno()]).wait()
        out.seek(0), err.seek(0)
        return subprocess.CompletedProcess(arguments, code, out.read(), err.read())
