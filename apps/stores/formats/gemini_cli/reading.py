"""Reading a chat's messages as steps and requests."""

from collections.abc import Iterator
from posixpath import basename
from typing import NamedTuple

from apps.stores.format import Unit
from apps.stores.formats.gemini_cli import layout
from apps.stores.formats.gemini_cli.compression import mark_compressions
from apps.stores.formats.gemini_cli.log import OPERATIONS, Log
from apps.stores.formats.gemini_cli.steps import Builder
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import REST_IMPORTED
from apps.stores.reading.values import as_text, as_time
from apps.stores.records import Origin, Problem, Reading, Session


class Chat(NamedTuple):
    path: str
    log: Log

    @property
    def started_at(self) -> int:
        return as_time(self.log.header.get("startTime")) or 0

    @property
    def last_at(self) -> int:
        return max(as_time(message.fields.get("timestamp")) or 0 for message in self.log.messages.values())

    @property
    def is_subagent(self) -> bool:
        return bool(layout.parent_of(self.path)) or self.log.header.get("kind") == "subagent"


def read(unit: Unit, files: Files) -> Reading:
    problems: list[Problem] = []
    chats = list(_without_copies(_chats(unit, files, problems)))
    if not chats:
        return Reading(problems=problems)
    main, *others = sorted(chats, key=lambda chat: (chat.is_subagent, chat.started_at))
    session = _session(main, files)
    builder = Builder(session, files)
    builder.add(main.log, is_nested=False)
    for chat in others:
        # Older releases gave a subagent's chat its parent's id, and so they did a chat's continuation.
        builder.add(chat.log, is_nested=chat.is_subagent or chat.last_at < main.last_at)
    return Reading([session], problems)


def _chats(unit: Unit, files: Files, problems: list[Problem]) -> Iterator[Chat]:
    for paths in _chat_files(unit):
        log = Log()
        for path in paths:
            _replay(log, path, files, problems)
        if not problems and not log.session_id and (log.messages or log.header):
            cause = "it has no session header, so it is damaged or from a version that is not supported"
            problems.append(Problem(paths[0], 1, cause, "It was left out."))
        if log.messages and log.session_id:
            mark_compressions(log)
            present = [path for path in paths if path in unit.present]
            yield Chat((present or paths)[0], log)


def _without_copies(chats: Iterator[Chat]) -> Iterator[Chat]:
    """Leave each message in one chat: the log if that has it, else the earliest."""
    known: set[str] = set()
    for chat in sorted(chats, key=lambda chat: (chat.path.endswith(".json"), chat.started_at, chat.path)):
        chat.log.messages = {key: message for key, message in chat.log.messages.items() if key not in known}
        known.update(chat.log.messages)
        if chat.log.messages:
            yield chat


def _chat_files(unit: Unit) -> list[list[str]]:
    """List each chat's files. Resuming a .json chat copies it to .jsonl, and leaves the old one behind."""
    by_name: dict[str, str] = {}
    for path in [*unit.present, *unit.vanished]:
        by_name.setdefault(basename(path), path)  # A file that was moved counts once.
    logs = sorted(path for path in by_name.values() if path.endswith(".jsonl"))
    documents = [[path] for name, path in by_name.items() if name.endswith(".json") and f"{name}l" not in by_name]
    return [logs, *documents] if logs else documents


def _replay(log: Log, path: str, files: Files, problems: list[Problem]) -> None:
    if path.endswith(".json"):
        log.set(files.document(path, problems) or {}, Origin(path))
        return
    for line, origin in files.objects(path, problems):
        unknown = [key for key in line if key.startswith("$") and key not in OPERATIONS]
        if unknown:
            cause = f"the operation {unknown[0][:40]} is from a version that is not supported"
            problems.append(Problem(path, origin.line, cause, REST_IMPORTED))
        else:
            log.add(line, origin)


def _session(chat: Chat, files: Files) -> Session:
    summary = as_text(chat.log.header.get("summary")) or None
    return Session(
        native_id=chat.log.session_id,
        path=chat.path,
        title=None if chat.is_subagent else summary,  # A subagent's summary is its result.
        parent=layout.parent_of(chat.path),
        subagent=chat.is_subagent,
        cwd=layout.working_folder(chat.path, files),
        started_at=chat.started_at or None,
    )
