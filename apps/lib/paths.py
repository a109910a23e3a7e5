"""Paths as text. They may come from any machine, so nothing here looks at the disk or at the system that it runs on."""

import posixpath
import re

_DRIVE = re.compile(r"[A-Za-z]:(?:/|$)")


def normal(path: str) -> str:
    """Spell a path with forward slashes, a capital drive letter and no `..`."""
    if not path:
        return ""
    path = posixpath.normpath(path.replace("\\", "/").removeprefix("//?/"))
    if _DRIVE.match(path):
        return path[0].upper() + path[1:]
    return path


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\", "~/")) or bool(_DRIVE.match(path.replace("\\", "/")))


def full_path(path: str, cwd: str) -> str:
    """Return a path in full and in normal spelling. Without a full `cwd`, a relative one stays so."""
    if is_absolute(cwd) and not is_absolute(path):
        return normal(f"{normal(cwd).rstrip('/')}/{path}")
    return normal(path)


def folded(path: str) -> str:
    """Return what to compare a normal path by: Windows ignores case."""
    if _DRIVE.match(path) or path.startswith("//"):
        return path.lower()
    return path


def below(path: str, folder: str) -> str:
    """Return the part of a full path that follows a folder, or "" if it lies elsewhere. Both are normal."""
    start = folder.rstrip("/") + "/"
    if is_absolute(folder) and folded(path[: len(start)]) == folded(start):
        return path[len(start) :]
    return ""


def lineage(folder: str) -> list[str]:
    """List a normal folder and those above it, the nearest first, without the top of the disk."""
    folders = []
    while "/" in folder.rstrip("/"):
        folders.append(folder)
        folder = folder.rpartition("/")[0]
    return folders


def last_name(path: str) -> str:
    return path.rpartition("/")[2]
