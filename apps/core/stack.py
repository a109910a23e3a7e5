"""Room on the interpreter's stack for deep calls: a request, as middleware, a command or an import worker."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
Result = TypeVar("Result")

# CPython doubles a block until the frame fits, so a frame of half a megabyte leaves almost as much behind it.
FRAME_WORDS = 2**16


def with_room(function: Callable[P, Result]) -> Callable[P, Result]:
    """CPython keeps frames in blocks of 16 KB, and maps and unmaps one whenever a call crosses a block's edge.

    A loop that runs at an edge does so on every turn. One huge frame gets a block that holds all the calls under it.
    """

    def call(*arguments: P.args, **options: P.kwargs) -> Result:
        return function(*arguments, **options)

    call.__code__ = call.__code__.replace(co_stacksize=FRAME_WORDS)
    return wraps(function)(call)
