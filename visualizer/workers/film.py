"""Films of real episodes, made in the background so that a page never waits for one."""

import json
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from threading import Lock

from visualizer.views.playback import Film
from visualizer.views.view import View
from visualizer.workers.process import Child

KEPT, MOST_WAITING, MOST_SECONDS, ASK_AGAIN = 24, 2, 30, 0.3
_camera, _lock = ThreadPoolExecutor(1), Lock()
_films: dict[str, Future[Film | None]] = {}  # by shot, with the latest asked for last


def with_film(view: View, wait: bool = False) -> View:
    """Until the film is ready, or if the environment cannot make one, the real side stays a path."""
    if not (view.player and view.player.shot):
        return view
    film = _order(view.player.shot(), wait)
    if wait or film.done():
        return replace(view, player=replace(view.player, film=film.result()))
    return replace(view, refresh=view.refresh or ASK_AGAIN)


def _order(shot: str, wait: bool) -> Future[Film | None]:
    with _lock:
        film = _films.pop(shot, None)
        if wait and not (film and film.done()):  # It is not listed, so that no later order can cancel it.
            return _camera.submit(_shoot, shot)
        # Moving the slider leaves old requests waiting, so cancel them. A page that still needs one will ask again.
        for stale in [other for other, order in _films.items() if not order.done()][: 1 - MOST_WAITING]:
            if _films[stale].cancel():
                del _films[stale]
        if len(_films) >= KEPT:
            del _films[next(iter(_films))]
        _films[shot] = film or _camera.submit(_shoot, shot)
        return _films[shot]


def _shoot(shot: str) -> Film | None:
    camera = Child("visualizer.workers.camera", SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    try:
        camera.connection.send_bytes(shot.encode())
        return Film(**json.loads(camera.connection.recv_bytes())) if camera.connection.poll(MOST_SECONDS) else None
    except EOFError, OSError:
        return None
    finally:
        camera.popen.kill()
        camera.dismiss()
