"""A script that colours code for `colouring`, and dies if a piece takes too long. It imports nothing of ours."""

import faulthandler
import pickle
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import pygments
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name

_LANGUAGES = {alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases}
_FORMATTER = HtmlFormatter(nowrap=True, classprefix="t-")


@contextmanager
def _dying_after(seconds: float) -> Iterator[None]:
    """Neither way needs the interpreter, which a pattern holds for as long as it runs."""
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds, exit=True)
        yield
        faulthandler.cancel_dump_traceback_later()
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        yield
        signal.setitimer(signal.ITIMER_PROF, 0)


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False, ensurenl=False)


def _markup(code: str, language: str, seconds: float) -> str | None:
    if language not in _LANGUAGES:
        return None
    lexer = _lexer(language)
    with _dying_after(seconds), suppress(RecursionError):
        return pygments.highlight(code, lexer, _FORMATTER)
    return None


def main() -> None:
    with suppress(EOFError):  # Whoever started it has ended.
        while request := pickle.load(sys.stdin.buffer):
            start = time.process_time()
            markup = _markup(*request)
            sys.stdout.buffer.write(pickle.dumps((markup, time.process_time() - start)))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
