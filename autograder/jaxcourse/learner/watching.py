"""Keep a panel true while the learner works elsewhere."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from jaxcourse.errors import CourseError
from jaxcourse.learner.files import stamps

POLL_SECONDS = 1.0
_stops: dict[str, threading.Event] = {}


def watch(panel: str, paths: Callable[[], Iterable[Path]], on_change: Callable[[], None]) -> None:
    """Call `on_change` whenever one of the files changes, until `panel` is shown anew."""
    if panel in _stops:
        _stops[panel].set()
    stop = _stops[panel] = threading.Event()

    def poll(seen: object) -> None:
        while not stop.wait(POLL_SECONDS):
            # A file may be half written. It changes again when it is whole.
            with suppress(CourseError, OSError):
                if (now := stamps(paths())) != seen:
                    seen = now
                    on_change()

    threading.Thread(target=poll, args=[stamps(paths())], daemon=True).start()
