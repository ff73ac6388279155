"""Starting the web app from the command line."""

import argparse
import ipaddress
import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from core.errors import InputError, quoted
from visualizer.paths import ROOT

USUAL_PORT = 8501
LOOPBACK, EVERYWHERE = ("localhost", "127.0.0.1"), "0.0.0.0"  # noqa: S104 - only when asked for
# The interfaces of containers, virtual machines and tunnels, which the phones in a room cannot usually reach.
VIRTUAL = re.compile(r"docker|br-|bridge|veth|vir|vm|vbox|lx[cd]|cni|podman|u?tun|tap|wg|tailscale|zt", re.IGNORECASE)


@dataclass(frozen=True)
class Hosting:
    host: str | None
    port: int | None
    public_url: str | None
    base_path: str | None


def network_addresses() -> list[str]:
    """The addresses at which others may reach this machine, likeliest first. Nothing is sent to find them."""
    import psutil

    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name, entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
    ]
    # A machine that ends in .1 is usually the gateway of a network of its own making.
    found.sort(key=lambda each: (bool(VIRTUAL.match(each[0])), each[1].endswith(".1")))
    return [address for _, address in found]


def free_port(host: str, wanted: int | None) -> int:
    for port in [wanted] if wanted else range(USUAL_PORT, USUAL_PORT + 100):
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except (OSError, UnicodeError, TypeError) as error:
            cause = getattr(error, "strerror", None) or error
        else:
            return port
    raise InputError(f"Cannot listen on {quoted(host)}, port {port}: {cause}. Choose another with --host or --port.")


def public_address(typed: str, base_path: str | None) -> str:
    """As a browser would write it, and ending in a slash. `base_path` is its path, if it has none of its own."""
    typed = typed.strip()
    try:
        parts = urlsplit(typed if "://" in typed else f"http://{typed}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        host = ""
    if (
        not re.fullmatch(r"[a-z0-9._:-]+", host)
        or parts.scheme not in ("http", "https")
        or parts.query
        or parts.fragment
        or parts.username
    ):
        raise InputError(f"--public-url must look like https://example.edu/dreampole, not {quoted(typed)}.")
    path = checked_path(parts.path) or checked_path(base_path or "")
    usual = port in (None, 443 if parts.scheme == "https" else 80)
    return (
        f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{'' if usual else f':{port}'}/{path}{'/' * bool(path)}"
    )


def checked_path(typed: str) -> str:
    if not re.fullmatch(r"([\w~-][\w.~-]*(/|$))*", path := typed.strip().strip("/"), re.ASCII):
        raise InputError(f"The base path {quoted(typed)} is not valid. Use only letters, digits, slashes and . _ ~ -")
    return path


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def streamlit_options(hosting: Hosting, classroom: bool) -> tuple[list[str], list[str]]:
    """Its flags, and the addresses at which others can open it."""
    public = hosting.public_url and public_address(hosting.public_url, hosting.base_path)
    # Behind a proxy, loopback is enough.
    host = (hosting.host or "").strip().lower() or (EVERYWHERE if classroom and not public else LOOPBACK[1])
    port = free_port(host, hosting.port)
    base = checked_path(urlsplit(public).path if public and hosting.base_path is None else hosting.base_path or "")
    names = (
        network_addresses() or ["localhost"] if host in (EVERYWHERE, "::") else [f"[{host}]" if ":" in host else host]
    )
    addresses = [public] if public else [f"http://{name}:{port}/{base}{'/' * bool(base)}" for name in names]
    allowed = (
        [*LOOPBACK, host, *([urlsplit(public).hostname or ""] if public else [])]
        if public or is_loopback(host)
        else ["*"]
    )
    flags = [f"--server.address={host}", f"--server.port={port}", f"--server.baseUrlPath={base}"]
    flags += [f"--server.allowedHosts={name}" for name in dict.fromkeys(allowed)]
    flags += [f"--server.corsAllowedOrigins={'/'.join(public.split('/')[:3])}"] if public else []
    flags += [] if host in (*LOOPBACK, EVERYWHERE) else [f"--browser.serverAddress={names[0]}"]
    return flags, addresses


def server_options() -> argparse.Namespace:
    """Those that `launch` passes after Streamlit's own. It must import nothing, since requests call it at once."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--classroom", action="store_true")
    parser.add_argument("--forget-after", type=float)
    parser.add_argument("--address", default="")
    parser.add_argument("--run", default="")
    parser.add_argument("--lessons", type=Path)
    parser.add_argument("--parts", type=Path)
    parser.add_argument("--task", action="append", default=[])
    return parser.parse_known_args()[0]


def launch(
    run: str,
    hosting: Hosting,
    classroom: bool,
    forget_after: int,
    new_secret: bool,
    lessons: Path | None,
    tasks: Sequence[str],
    parts: Path | None,
) -> None:
    from visualizer.workers.limits import quota

    quota()  # a mistake in any of these is better reported here than in the browser
    theirs, addresses = streamlit_options(hosting, classroom)
    ours = [f"--forget-after={forget_after}", f"--address={addresses[0]}"]
    for task in tasks:
        from core.tasks import load_task

        ours.append(f"--task={load_task(task).name}")
    if parts:
        from core.parts.loading import load_parts

        load_parts(parts)
        ours.append(f"--parts={parts.resolve()}")
    if run:
        from visualizer.store.locating import locate

        locate(run).load()
        ours.append(f"--run={run}")
    if lessons:
        ours.append(f"--lessons={lessons.resolve()}")
    if classroom:
        from visualizer.classroom.classroom import teachers_secret
        from visualizer.store.archive import data_folder
        from visualizer.store.database import Database

        theirs += ["--server.maxUploadSize=30", "--server.maxMessageSize=30"]
        theirs.append(f"--server.disconnectedSessionTTL={min(forget_after, 120)}")
        ours.append("--classroom")
        secret = teachers_secret(Database(data_folder(shared=True)), new_secret)
        print("Share this address with the class:", *addresses, sep="\n  ")
        print(
            f"The teacher's link is secret, so keep it off the projector:\n  {addresses[0]}#teacher={secret}",
            flush=True,
        )
    elif hosting.host or hosting.public_url:
        print("Open it at:", *addresses, sep="\n  ", flush=True)

    from streamlit.web.cli import main

    main(["run", str(ROOT / "app.py"), *theirs, "--", *ours], prog_name="streamlit")
