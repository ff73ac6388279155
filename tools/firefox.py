"""The installed Firefox, over WebDriver BiDi. Playwright can drive only a build of its own."""

import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from tempfile import TemporaryDirectory
from typing import Any

from websockets.sync.client import ClientConnection, connect

from tools.browser import free_port, listening

PATIENCE = 60  # seconds


class Tab:
    def __init__(self, socket: ClientConnection) -> None:
        self._socket, self._numbers = socket, count(1)
        self.errors: list[str] = []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.context = self.call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.setViewport", context=self.context, viewport={"width": 1280, "height": 720})

    def call(self, method: str, **parameters: Any) -> Any:
        self._socket.send(json.dumps({"id": (number := next(self._numbers)), "method": method, "params": parameters}))
        while (answer := json.loads(self._socket.recv(PATIENCE))).get("id") != number:
            if answer["params"]["level"] == "error":
                self.errors.append(answer["params"]["text"])
        if answer["type"] == "error":
            raise RuntimeError(answer["message"])
        return answer["result"]

    def visit(self, url: str) -> None:
        self.call("browsingContext.navigate", context=self.context, url=url, wait="interactive")

    def press(self, key: str) -> None:
        keys = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.call(
            "input.performActions", context=self.context, actions=[{"type": "key", "id": "keys", "actions": keys}]
        )

    def wait_for(self, expression: str) -> None:
        deadline, target = time.monotonic() + PATIENCE, {"context": self.context}
        while time.monotonic() < deadline:
            answer = self.call("script.evaluate", expression=expression, target=target, awaitPromise=False)
            if answer.get("result", {}).get("value"):
                return
            time.sleep(0.1)
        raise TimeoutError(expression)


@contextmanager
def firefox() -> Iterator[Tab]:
    program, port = shutil.which("firefox") or "firefox-esr", free_port()
    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [program, "--headless", "--no-remote", "--profile", profile, f"--remote-debugging-port={port}"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                deadline = time.monotonic() + PATIENCE
                while not listening(port) and time.monotonic() < deadline:
                    time.sleep(0.1)
                with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
                    yield Tab(socket)
            finally:
                process.kill()
