"""The server that this machine has joined. Its token is in a file of its own, so that no backup holds it."""

import os
from pathlib import Path

import msgspec
from django.conf import settings

from apps.lib.errors import Refusal


class Joined(msgspec.Struct, frozen=True):
    url: str
    token: str
    person: str


def joined_server() -> Joined | None:
    try:
        return msgspec.json.decode(_path().read_bytes(), type=Joined)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError:
        raise Refusal(f"{_path()} is damaged. Delete it, and join again.") from None


def remember_server(joined: Joined) -> None:
    write_privately(_path(), msgspec.json.encode(joined))


def forget_server() -> None:
    _path().unlink(missing_ok=True)


def write_privately(path: Path, data: bytes) -> None:
    """Replace a file with one that only this account can read."""
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(data)
    partial.replace(path)


def _path() -> Path:
    return Path(settings.DATA_DIR, "joined.json")
