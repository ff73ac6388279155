"""Starting the web app from the command line."""

import socket
from collections.abc import Sequence
from pathlib import Path

from core.errors import InputError
from visualizer.paths import ROOT

USUAL_PORT = 8501


def network_addresses() -> list[str]:
    """This machine's addresses, read from its interfaces: nothing is sent anywhere to find them."""
    import psutil

    found = (entry for entries in psutil.net_if_addrs().values() for entry in entries)
    return [entry.address for entry in found if entry.family == socket.AF_INET and not entry.address.startswith("127.")]


def free_port(host: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else range(USUAL_PORT, USUAL_PORT + 100):
        try:
            socket.create_server((host, port)).close()
        except OSError as error:
            cause = error.strerror
        else:
            return port
    raise InputError(f"Cannot listen on port {port}: {cause}. Choose another with --port.")


def launch(
    port: int | None, classroom: bool, forget_after: int, lessons: Path | None, tasks: Sequence[str], parts: Path | None
) -> None:
    host = "0.0.0.0" if classroom else "127.0.0.1"  # noqa: S104 - asked for by name
    port = free_port(host, port)
    theirs, ours = [f"--server.port={port}"], []
    for task in tasks:
        from core.tasks import load_task

        ours.append(f"--task={load_task(task).name}")
    if parts:
        from core.parts.loading import load_parts

        load_parts(parts)  # a mistake in it is better met here than in the browser
        ours.append(f"--parts={parts.resolve()}")
    if lessons:
        ours.append(f"--lessons={lessons.resolve()}")
    if classroom:
        theirs += [
            f"--server.address={host}",
            "--server.allowedHosts=*",
            "--server.maxUploadSize=30",
            "--server.maxMessageSize=30",
        ]
        theirs.append(f"--server.disconnectedSessionTTL={min(forget_after, 120)}")
        ours += ["--classroom", f"--forget-after={forget_after}"]
        addresses = "\n".join(f"  http://{address}:{port}" for address in network_addresses())
        print(
            f"Share this address with the class:\n{addresses}" if addresses else "This machine is on no network.",
            flush=True,
        )

    from streamlit.web.cli import main

    main(["run", str(ROOT / "app.py"), *theirs, "--", *ours], prog_name="streamlit")
