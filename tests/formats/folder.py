"""A store on disk that a test writes as its agent would, and syncs."""

import os
import sqlite3
from contextlib import closing

from apps.stores.discovery import Store
from apps.sync.adding import add_source
from apps.sync.run import sync_source
from tests.formats.contract import Rows, Talk


def write_files(root, files):
    """Writes what a writer gave. A database keeps the rows that it has."""
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Rows):
            _put_rows(root / path, content)
        else:
            (root / path).write_bytes(content.encode())
    return root


def _put_rows(path, content):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"PRAGMA synchronous = OFF; {content.schema}")
        for table, *values in content.rows:
            marks = ", ".join("?" * len(values))
            database.execute(f"REPLACE INTO {table} VALUES ({marks})", values)


def _delete_rows(path, content):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for table, key, *_ in content.rows:
            [column] = database.execute("SELECT name FROM pragma_table_info(?) WHERE pk", [table]).fetchone()
            database.execute(f"DELETE FROM {table} WHERE {column} = ?", [key])


class Folder:
    """A registered store in one writer's layout."""

    def __init__(self, writer, root):
        self.writer = writer
        self.kind = writer.kind
        self.root = root
        self._written = {}
        root.mkdir(parents=True, exist_ok=True)
        self.source = add_source(Store(self.kind, root))

    def write(self, native_id, prompts, *, replacing=False, **fields):
        """Brings a session's files to this state, and returns the first text file that holds its last prompt.

        Files that differ are written in place. With `replacing`, all are renamed over the old ones.
        """
        files = self.writer.files(Talk(native_id, prompts, **fields))
        texts = {path: content for path, content in files.items() if isinstance(content, str)}
        self.delete(native_id, but_for=texts)
        for path, content in files.items():
            if replacing and path in texts:
                write_files(self.root, {f"{path}.tmp": content})
                os.replace(self.root / f"{path}.tmp", self.root / path)
            elif not self._holds(path, content):
                write_files(self.root, {path: content})
        self._written[native_id] = files
        return next((self.root / path for path, text in texts.items() if prompts[-1] in text), None)

    def _holds(self, path, content):
        file = self.root / path
        return isinstance(content, str) and file.exists() and file.read_bytes() == content.encode()

    def delete(self, native_id, but_for=()):
        """Removes the files and rows that were written for a session."""
        for path, content in self._written.pop(native_id, {}).items():
            if isinstance(content, Rows):
                _delete_rows(self.root / path, content)
            elif path not in but_for:
                (self.root / path).unlink(missing_ok=True)

    def sync(self):
        self.source = sync_source(self.source).source
        return self

    def session(self, native_id):
        return self.source.sessions.get(native_id=native_id, replaced=False)

    def prompts(self, native_id, **filters):
        """The prompts of all the sessions that have had this id."""
        texts = []
        for session in self.source.sessions.filter(native_id=native_id).order_by("pk"):
            steps = session.steps.filter(kind__in=("prompt", "task"), **filters).select_related("body")
            texts += [step.body.content.text for step in steps]
        return texts

    def problems(self):
        return [problem.message for problem in self.source.problems.open()]
