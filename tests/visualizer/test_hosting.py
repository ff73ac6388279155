"""The addresses that the app prints, and the cookie that it sets."""

import socket
import sys
from types import SimpleNamespace

import psutil
import pytest
from starlette.requests import Request

from visualizer.web.application import prelude
from visualizer.web.launch import network_addresses


def test_the_likeliest_address_comes_first_and_useless_ones_are_left_out(monkeypatch):
    interfaces = {
        "lo": "127.0.0.1",
        "eth0": "10.0.0.7",
        "eth1": "169.254.3.4",
        "docker0": "172.17.0.1",
        "utun3": "100.64.2.9",
        "Ethernet 2": "192.168.56.1",
        "wlan0": "172.20.4.31",
    }
    found = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in interfaces.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: found)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "eth0") for name in found})
    assert network_addresses() == ["172.20.4.31", "192.168.56.1", "100.64.2.9", "172.17.0.1"]


@pytest.mark.parametrize(
    ("public", "host", "secure"),
    [
        ("https://example.edu/dreampole/", "example.edu", True),
        ("https://example.edu/dreampole/", "localhost:8501", False),
        ("http://10.0.0.7:8501/", "10.0.0.7:8501", False),
    ],
)
def test_the_cookie_is_secure_at_an_encrypted_address(monkeypatch, public, host, secure):
    monkeypatch.setattr(sys, "argv", ["app.py", f"--address={public}"])
    headers = [(b"host", host.encode()), (b"cookie", b"dreampole=not-a-token")]
    response = prelude(Request({"type": "http", "path": "/prelude.js", "headers": headers}))
    token, *attributes = response.headers["set-cookie"].split("; ")
    assert len(token.removeprefix("dreampole=")) == 32
    assert set(attributes) == {"HttpOnly", "Max-Age=31536000", "SameSite=strict", *["Secure"] * secure}
