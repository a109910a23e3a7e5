"""Finding stores: in or around a folder that someone names, and in the agents' default places."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from apps.lib.errors import Invalid
from apps.stores.format import Format
from apps.stores.reading.listing import subfolders
from apps.stores.registry import FORMATS

MAX_DEPTH = 4
MAX_FOLDERS = 5_000
NEVER_STORES = frozenset({".git", ".venv", "venv", "node_modules", "__pycache__", ".cache", "site-packages"})


class Store(NamedTuple):
    kind: str
    root: Path


def find_stores(folder: Path, kind: str | None = None) -> list[Store]:
    """Find the store that `folder` is or lies in, and those a few levels below it."""
    if kind and kind not in FORMATS:
        raise Invalid("kind", f"{kind!r} is not one of {', '.join(sorted(FORMATS))}.")
    if "\0" in str(folder) or str(folder).encode(errors="ignore").decode() != str(folder):
        raise Invalid("folder", f"{str(folder)!r} holds NUL or is not valid UTF-8.")
    folder = real_folder(folder)
    if not os.path.isdir(folder):
        raise Invalid("folder", f"{folder} is not a folder that can be read.")
    formats = [FORMATS[kind]] if kind else list(FORMATS.values())
    found: dict[Store, None] = {}
    owned: set[Path] = set()
    queue = deque([(folder, 0)])
    for _ in range(MAX_FOLDERS):
        if not queue:
            break
        place, depth = queue.popleft()
        for store in _stores_at(place, formats):
            if store not in found and not any(_covers(outer, store) for outer in found):
                found[store] = None
            owned.update(store.root / name for name in FORMATS[store.kind].folders)
        if depth < MAX_DEPTH and owned.isdisjoint([place, *place.parents]):
            children = [place / name for name in subfolders(place) if name not in NEVER_STORES]
            queue.extend((child, depth + 1) for child in children if child not in owned)
    return list(found)


def real_folder(folder: Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(folder)))


def holds_every_session(folder: Path, store: Store) -> bool:
    """Whether all of a store's sessions, present and future, lie in this folder."""
    if store.root.is_relative_to(folder):
        return True
    places = [store.root / name for name in FORMATS[store.kind].folders]
    present = [place for place in places if os.path.exists(place)]
    return bool(present) and all(place.is_relative_to(folder) for place in present)


def default_stores(home: Path, environ: Mapping[str, str]) -> list[Store]:
    found: dict[Store, None] = {}
    for store_format in FORMATS.values():
        for place in store_format.default_places(home, environ):
            found.update(dict.fromkeys(_stores_at(Path(os.path.realpath(place)), [store_format])))
    return list(found)


def _stores_at(place: Path, formats: Iterable[Format]) -> Iterator[Store]:
    for store_format in formats:
        try:
            if root := store_format.find_root(place):
                yield Store(store_format.kind, root)
        except OSError:
            continue


def _covers(outer: Store, inner: Store) -> bool:
    """Whether a store's listing takes in a folder that looks like a store itself."""
    if outer.kind != inner.kind or outer.root not in inner.root.parents:
        return False
    folder = f"{inner.root.relative_to(outer.root).as_posix()}/"
    return any(entry.path.startswith(folder) for entry in FORMATS[outer.kind].list_files(outer.root))
