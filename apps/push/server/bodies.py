"""Who may push, and reading what they sent within limits."""

import re
from typing import TypeVar

import msgspec
import zstandard
from django.http import HttpRequest

from apps.accounts.access import SignedInRequest
from apps.accounts.acting import token_used_by
from apps.lib.errors import Conflict, Forbidden, Invalid, TooLarge
from apps.push import messages
from apps.push.server.machines import Pusher

T = TypeVar("T")

BLOCK_BYTES = 1024 * 1024
MAX_GREETING_BYTES = 1024 * 1024
MAX_VALUES = 4_000_000  # A tiny list or object takes twenty times its bytes once parsed.

_KEY = re.compile("(?:[0-9a-f]{32})?")
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def admit(request: SignedInRequest) -> Pusher:
    owner = request.user
    if not owner.can_review:
        raise Forbidden("Viewers cannot push. Ask an admin to make you a reviewer.")
    check_version(request)
    key = request.headers.get(messages.MACHINE_HEADER, "")
    if not _KEY.fullmatch(key):
        raise Invalid(messages.MACHINE_HEADER, "It is not a machine's key.")
    if owner.machines.filter(token=token_used_by(owner)).exclude(token=None).exclude(key=key).exists():
        raise Forbidden("This token belongs to another machine. Join with a link of this machine's own.")
    machine = owner.machines.filter(key=key).first() if key else None
    if machine and machine.revoked_at:
        raise Forbidden(f"{machine} was revoked on the server. Join again with a link from Settings → Machines.")
    return Pusher(owner, key, machine)


def check_version(request: HttpRequest) -> None:
    theirs = request.headers.get(messages.VERSION_HEADER, "")
    version = int(theirs) if theirs.isdecimal() and len(theirs) < 9 else 0
    if not messages.OLDEST_VERSION <= version <= messages.VERSION:
        behind = "the server" if version > messages.VERSION else "the machine that pushes"
        raise Conflict(
            f"The server takes version {messages.VERSION} of the push protocol, and was sent version {version}. "
            f"Upgrade Tracedesk on {behind}."
        )


def read_body(request: HttpRequest, shape: type[T], max_bytes: int | None = None) -> T:
    data = _inflated(request.body, max_bytes or messages.MAX_INFLATED_BYTES)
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


def _inflated(body: bytes, max_bytes: int) -> bytearray:
    data = bytearray()
    try:
        with zstandard.ZstdDecompressor().stream_reader(body) as reader:
            while block := reader.read(BLOCK_BYTES):
                data += block
                if len(data) > max_bytes:
                    raise TooLarge(f"A push may inflate to at most {max_bytes // 2**20} MB.")
    except zstandard.ZstdError:
        raise Invalid("body", "It is not compressed with zstd, or is damaged.") from None
    return data
