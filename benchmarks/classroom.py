"""A hundred students and their teacher on one server, over loopback, with a vote and a restart.

So many browsers would need more cores than the server does, so each speaks Streamlit's protocol directly, sending
what the page sends. Times run from a student's event to the whole answer arriving.
"""

import asyncio
import json
import random
import re
import secrets
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from benchmarks.report import report
from tools.browser import APP, Served, serving

LESSON, ARRIVING, RESTART_AFTER = "2-compounding", 10, 30  # the last two are seconds
THINKING = (1, 3)  # seconds between one student's actions
ASK_FOR_NEWS = 0.5
KINDS = ["cartpole,fast"] * 5 + ["maze,dyna-q"] * 4 + ["cartpole-pixels,latent"]  # of every ten students' runs
TOUR = [
    ("next", None), ("next", None), ("episode", None), ("page", "watch"), ("mode", "one-step"), ("seed", None),
    ("page", "inspect"), ("view", "map"), ("view", "terminal"), ("view", "horizon"),
    ("view", "tries"), ("view", "blur"),  # each kind of run ignores the controls that it lacks
    ("page", "compare"), ("page", "train"),
]  # fmt: skip


@dataclass
class Page:
    url: str
    link: str
    times: list[float]
    cookie: str = field(default_factory=lambda: f"dreampole={secrets.token_hex(16)}")
    socket: ClientConnection | None = None
    view: dict[str, Any] = field(default_factory=dict)
    widgets: dict[str, str] = field(default_factory=dict)
    number: int = 0

    async def send(self, control: str = "", value: object = None, **other: str) -> None:
        """Like the page, it reconnects and tries again. That wait is not an interaction's time."""
        while True:
            try:
                if not self.socket:
                    await self._connect()
                began = time.perf_counter()
                await self._rerun({"control": control, "value": value, **other})
                break
            except OSError, WebSocketException:
                self.socket = None
                await asyncio.sleep(random.uniform(0.5, 1.5))
        self.link = self.view["link"]
        if control:
            self.times.append(1000 * (time.perf_counter() - began))

    async def _connect(self) -> None:
        address, headers = f"ws{self.url[4:]}_stcore/stream", {"Cookie": self.cookie}
        self.socket = await connect(address, additional_headers=headers, max_size=None, proxy=None, open_timeout=60)
        if not self.widgets:
            await self._rerun({})  # it brings Vega
        await self._rerun({})

    async def _rerun(self, event: dict[str, object]) -> None:
        assert self.socket
        message = BackMsg()
        message.rerun_script.query_string = self.link
        self.number += 1
        event |= {"number": self.number, "tab": self.view.get("tab"), "step": 0}
        states = {"dreampole_vega": {"loaded": True}, "dreampole_stage": {"event": json.dumps(event)}}
        for name, widget in self.widgets.items():
            message.rerun_script.widget_states.widgets.add(id=widget, json_value=json.dumps(states[name]))
        await self.socket.send(message.SerializeToString())
        while True:
            answer = ForwardMsg.FromString(await self.socket.recv(decode=False))
            element = answer.delta.new_element
            if element.WhichOneof("type") == "exception":
                raise RuntimeError("The app raised an exception.")
            if component := element.bidi_component.component_name:
                self.widgets[component] = element.bidi_component.id
                self.view = json.loads(element.bidi_component.bytes) if component == "dreampole_stage" else self.view
            if answer.WhichOneof("type") == "script_finished":
                break
        if self.view["message"]:
            raise RuntimeError(self.view["message"])

    async def _news(self) -> dict[str, str]:
        with suppress(OSError, ValueError):
            reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(self.url).port)
            writer.write(b"GET /news HTTP/1.0\r\nHost: localhost\r\n\r\n")
            answer = await reader.read()
            writer.close()
            return dict(json.loads(answer.partition(b"\r\n\r\n")[2]))
        return {}

    async def think(self, seconds: float) -> None:
        """Meanwhile the page asks for progress and for news, as it was told to."""
        end = time.perf_counter() + seconds
        while 0 < (pause := self.view["refresh"] or ASK_FOR_NEWS * bool(self.view["news"])) < end - time.perf_counter():
            await asyncio.sleep(pause)
            if self.view["refresh"] or not self.view["news"].items() <= (await self._news()).items():
                await self.send()
        await asyncio.sleep(max(end - time.perf_counter(), 0))


async def vote(page: Page, dice: random.Random) -> None:
    await asyncio.sleep(dice.uniform(0, ARRIVING))
    await page.send()
    await page.think(dice.uniform(2, 6))
    await page.send(f"answer{dice.randrange(2)}")


async def see_the_reveal(page: Page) -> None:
    while not page.view["lesson"]["votes"]:
        await page.think(ASK_FOR_NEWS + 0.01)


async def train(page: Page, seed: int, began: float) -> float:
    """Train a run while touring the pages. Returns the seconds until the student sees it finished."""
    dice, finished = random.Random(seed), 0.0
    await asyncio.sleep(dice.uniform(0, ARRIVING))
    kind = KINDS[seed % len(KINDS)]
    await page.send(follow=f"page=train&moment=1&run={kind},{seed}")
    for step in range(40 * len(TOUR)):
        await page.think(dice.uniform(*THINKING))
        await page.send(*TOUR[step % len(TOUR)])
        for outcome in (words for name, words in page.view["counts"] if name.startswith("Outcome")):
            if not outcome.startswith(("Solved", "Not solved")):
                raise RuntimeError(outcome)
            finished = finished or time.perf_counter() - began
        if finished and step >= len(TOUR):
            return finished
    raise RuntimeError("A run never finished.")


class Server:
    def __init__(self, data: Path) -> None:
        self._stack, self._data, self.errors, self.peak = ExitStack(), data, 0, 0.0
        self.served = self.start(0)

    def start(self, port: int) -> Served:
        self.served = self._stack.enter_context(serving(APP, ["--classroom", "--host=127.0.0.1"], port, self._data))
        return self.served

    def kill(self) -> None:
        self.errors += self.served.log.read_text().count("Traceback")
        self._stack.close()

    async def watch_memory(self) -> None:
        while True:
            with suppress(psutil.Error):
                self.peak = max(self.peak, sum(each.memory_info().rss for each in self.served.processes) / 1e6)
            await asyncio.sleep(1)


async def lesson(server: Server, count: int) -> None:
    url, times, watching = server.served.url, list[float](), asyncio.create_task(server.watch_memory())
    teacher, students = Page(url, f"page=lessons&lesson={LESSON}", []), [Page(url, "", times) for _ in range(count)]
    await teacher.send(teacher=re.findall(r"#teacher=(\w+)", server.served.log.read_text())[0])
    await asyncio.gather(*(vote(page, random.Random(seed)) for seed, page in enumerate(students)))
    began = time.perf_counter()
    await teacher.send("lesson-next")
    await asyncio.gather(*map(see_the_reveal, students))
    report("every student has the reveal", time.perf_counter() - began, "s")

    began = time.perf_counter()
    everyone = asyncio.gather(*(train(page, 200 + seed, began) for seed, page in enumerate(students)))
    await asyncio.sleep(RESTART_AFTER * count / 100)
    server.kill()
    await asyncio.to_thread(server.start, urlsplit(url).port or 0)
    seconds = max(await everyone)
    await teacher.send()
    watching.cancel()

    counted = sum(int(meter[2]) for meter in teacher.view["lesson"]["votes"])
    report("votes on the teacher's slide, after the restart", counted, "", least=count)
    report(
        "95% of interactions within",
        float(np.percentile(times, 95)),
        "ms",
        200,
        note=f"(median {np.median(times):.0f} of {len(times)})",
    )
    report("every student has seen their run finish", seconds, "s", 150)
    report("peak memory of all processes", server.peak, "MB", 1500)


def main(count: int) -> None:
    with TemporaryDirectory() as folder:
        server = Server(Path(folder))
        try:
            asyncio.run(lesson(server, count))
        finally:
            server.kill()
    report("errors in the server's log", server.errors, "", 0)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
