"""A git repository: commits, and no sessions. It is never found in a folder; `apps.repositories` adds and reads it."""

from apps.stores.format import Format
from apps.stores.records import Reading

FORMAT = Format(
    kind="repository",
    label="Git repository",
    find_root=lambda folder: None,
    list_files=lambda root: (),
    read=lambda unit, files: Reading(),
    has_sessions=False,
)
