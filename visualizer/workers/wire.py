"""Messages between the server and a worker: a length, then that many bytes."""

from typing import IO

GO_ON, STOP = b"go on", b"stop"


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8, "little") + message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    length = int.from_bytes(pipe.read(8), "little")
    message = pipe.read(length)
    if not length or len(message) < length:
        raise EOFError
    return message
