"""Edits that a session made in another checkout than its own, as from a home folder. They join that file's history."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from apps.lib.paths import folded, normal
from apps.projects.grouping import Columns, Place
from apps.sessions.models import FileEdit
from apps.sessions.worktrees import Checkout, path_in
from apps.sources.models import Visibility


class Stray(NamedTuple):
    pk: int
    source_id: int
    visibility: str
    own_root: str
    path: str
    other_project: str | None
    other_path: str | None

    @property
    def place(self) -> Place:
        """Stand for the file as a working folder that shows nothing. Its root is then the checkout that holds it."""
        kept_back = self.visibility != Visibility.TEAM
        return Place(self.source_id, self.path, False, remote="", checkout="", main_checkout="", kept_back=kept_back)


def stray_edits() -> list[Stray]:
    of_session = ("session__source", "session__visibility", "session__root")
    columns = ("pk", *of_session, "stray_path", "other_project", "other_path")
    edits = FileEdit.objects.exclude(stray_path="").exclude(session__root=None)
    return [Stray(*row) for row in edits.values_list(*columns)]


def moves_of(strays: Iterable[Stray], found: Mapping[Place, Columns]) -> dict[int, list[FileEdit]]:
    """Return, by source, the edits whose other project or path is not what is stored."""
    moves = defaultdict(list)
    for stray in strays:
        edit = FileEdit(pk=stray.pk)
        holder = found.get(stray.place)
        if holder and folded(holder.root) not in (folded(normal(stray.path)), folded(stray.own_root)):
            edit.other_project = holder.project
            edit.other_path = path_in(Checkout(holder.root, ""), stray.path)
        if (edit.other_project, edit.other_path) != (stray.other_project, stray.other_path):
            moves[stray.source_id].append(edit)
    return moves


def save_moves(edits: Sequence[FileEdit]) -> None:
    FileEdit.objects.bulk_update(edits, ["other_project", "other_path"], batch_size=100)
