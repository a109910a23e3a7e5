"""Who may push, and reading what they sent within limits."""

import re
from typing import TypeVar

import msgspec
import zstandard

from apps.accounts.access import SignedInRequest
from apps.accounts.models import User
from apps.lib.errors import Conflict, Forbidden, Invalid, TooLarge
from apps.push import messages

T = TypeVar("T")

BLOCK_BYTES = 1024 * 1024
MAX_VALUES = 4_000_000  # A tiny list or object takes twenty times its bytes once parsed.

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def admit(request: SignedInRequest) -> User:
    if not request.user.can_review:
        raise Forbidden("Viewers cannot push. Ask an admin to make you a reviewer.")
    theirs = request.headers.get(messages.VERSION_HEADER, "")
    version = int(theirs) if theirs.isdecimal() and len(theirs) < 9 else 0
    if not 1 <= version <= messages.VERSION:
        behind = "the server" if version > messages.VERSION else "the machine that pushes"
        raise Conflict(
            f"The server takes version {messages.VERSION} of the push protocol, and was sent version {version}. "
            f"Upgrade Tracedesk on {behind}."
        )
    return request.user


def read_body(request: SignedInRequest, shape: type[T]) -> T:
    data = _inflated(request.body)
    if _brackets(data) > MAX_VALUES and _brackets(_STRING.sub(b"", data)) > MAX_VALUES:
        raise TooLarge(f"A push may hold at most {MAX_VALUES:,} lists and objects.")
    try:
        return msgspec.json.decode(data, type=shape)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Invalid("body", f"{error}.") from None
    except RecursionError:
        raise Invalid("body", "It is nested too deeply.") from None


def _brackets(data: bytes | bytearray) -> int:
    return data.count(b"[") + data.count(b"{")


def _inflated(body: bytes) -> bytearray:
    data = bytearray()
    try:
        with zstandard.ZstdDecompressor().stream_reader(body) as reader:
            while block := reader.read(BLOCK_BYTES):
                data += block
                if len(data) > messages.MAX_INFLATED_BYTES:
                    raise TooLarge(f"A push may inflate to at most {messages.MAX_INFLATED_BYTES // 2**20} MB.")
    except zstandard.ZstdError:
        raise Invalid("body", "It is not compressed with zstd, or is damaged.") from None
    return data
