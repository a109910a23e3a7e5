"""Code as coloured HTML, in a bounded time.

Some of Pygments' patterns run for hours on awkward text. A thread cannot be stopped inside a pattern, and holds up all
the others meanwhile, so the work is done in processes, which can.
"""

import html
import logging
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, cast

from django.utils.safestring import SafeString, mark_safe

logger = logging.getLogger(__name__)

MAX_CHARACTERS = 20_000
MAX_SECONDS = 0.5  # Of processor time, for one piece.
MAX_WORKERS = 3

_SCRIPT = Path(__file__).with_name("colouring_worker.py")


class _NotNow(Exception):
    """Unlike a piece that takes too long, this one may be coloured another time."""


class Patience:
    """Bounds many slow pieces together. Time beyond what a piece's length explains is owed, and slowly forgiven."""

    USUAL_SECONDS, USUAL_SECONDS_A_CHARACTER = 0.002, 0.000_02
    MOST_OWED_SECONDS, FORGIVEN_A_SECOND = 2.0, 0.1

    def __init__(self) -> None:
        self._forgiven_at = 0.0

    @property
    def has_run_out(self) -> bool:
        return (self._forgiven_at - time.monotonic()) * self.FORGIVEN_A_SECOND > self.MOST_OWED_SECONDS

    def spend(self, seconds: float, characters: int) -> None:
        owed = max(0, seconds - self.USUAL_SECONDS - characters * self.USUAL_SECONDS_A_CHARACTER)
        self._forgiven_at = max(self._forgiven_at, time.monotonic()) + owed / self.FORGIVEN_A_SECOND


_patience = Patience()
_turns = threading.BoundedSemaphore(MAX_WORKERS)
_idle: list[subprocess.Popen[bytes]] = []


def highlight(code: str, language: str) -> SafeString:
    """Plain, if the language is unknown or the code is too long or too slow."""
    with suppress(_NotNow):
        if language and len(code) <= MAX_CHARACTERS and (markup := _coloured(code, language.lower())):
            return mark_safe(markup)
    return mark_safe(html.escape(code))


@lru_cache(maxsize=256)
def _coloured(code: str, language: str) -> str | None:
    with _turns:
        if _patience.has_run_out:
            raise _NotNow
        worker = _idle_worker() or _new_worker()
        try:
            markup, seconds = _ask(worker, code, language)
        except (EOFError, OSError, pickle.UnpicklingError):
            _end(worker)
            _patience.spend(MAX_SECONDS, 0)
            return None
        _idle.append(worker)
        _patience.spend(seconds, len(code))
        return markup


def _ask(worker: subprocess.Popen[bytes], code: str, language: str) -> tuple[str | None, float]:
    requests, answers = cast("tuple[IO[bytes], IO[bytes]]", (worker.stdin, worker.stdout))
    requests.write(pickle.dumps((code, language, MAX_SECONDS)))
    requests.flush()
    return cast("tuple[str | None, float]", pickle.load(answers))


def _idle_worker() -> subprocess.Popen[bytes] | None:
    """To a process that was forked from this one, these look as if they had ended, so it starts its own."""
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _end(worker)
        return worker
    return None


def _new_worker() -> subprocess.Popen[bytes]:
    try:
        # Without -P, the modules beside the script would replace Python's own.
        command = [sys.executable, "-P", str(_SCRIPT)]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    except OSError as error:
        logger.warning("Code is shown without colours, since no process can be started: %s", error.strerror)
        _patience.spend(MAX_SECONDS, 0)
        raise _NotNow from None


def _end(worker: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), worker:
        worker.kill()
