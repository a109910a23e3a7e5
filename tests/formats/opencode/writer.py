"""Writes OpenCode sessions: as rows of its database, or as the files of its older `storage` folder."""

import json
import zlib

from tests.formats.contract import ARGUMENTS, REPLY, START_MS, Rows, Shape, Writer, json_lines

SCHEMA = """
    CREATE TABLE IF NOT EXISTS session (
        id PRIMARY KEY, parent_id, title, directory, revert, share_url, time_created, time_updated
    );
    CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
    CREATE INDEX IF NOT EXISTS message_session ON message (session_id, time_created, id);
    CREATE INDEX IF NOT EXISTS part_message ON part (message_id, id);
    CREATE INDEX IF NOT EXISTS part_session ON part (session_id);
"""


def database(talk):
    rows = [("session", talk.id, talk.parent or None, talk.title, None, None, None, START_MS, START_MS)]
    for message_id, message, parts in _messages_of(talk):
        created = message["time"]["created"]
        rows.append(("message", message_id, talk.id, *_last_columns(created, message)))
        for number, part in enumerate(parts):
            rows.append(("part", f"{message_id}-{number}", message_id, talk.id, *_last_columns(created, part)))
    return {"opencode.db": Rows(SCHEMA, rows)}


def _last_columns(created, value):
    """The two times and the JSON. As in OpenCode, a row with other JSON has another `time_updated`."""
    data = json.dumps(value)
    return created, created + zlib.crc32(data.encode()) % 10_000, data


def storage(talk):
    written = {}
    for message_id, message, parts in _messages_of(talk):
        for number, part in enumerate(parts):
            written[f"storage/part/{message_id}/{message_id}-{number}.json"] = json_lines(part)
        written[f"storage/message/{talk.id}/{message_id}.json"] = json_lines(message)
    session = {"id": talk.id, "slug": "ses_1", "title": talk.title, "parentID": talk.parent}
    written[f"storage/session/shop/{talk.id}.json"] = json_lines(session | {"time": {"created": START_MS}})
    return written


def _messages_of(talk):
    """Each message's id, JSON and parts."""
    for turn in talk.turns:
        time = {"created": turn.ms}
        yield f"{turn.id}-1", {"role": "user", "time": time}, [{"type": "text", "text": turn.prompt}]
        state = {"status": "completed", "input": ARGUMENTS, "output": turn.output}
        parts = [{"type": "tool", "tool": "bash", "state": state}, {"type": "text", "text": REPLY}]
        yield f"{turn.id}-2", {"role": "assistant", "time": time, "tokens": {"output": turn.tokens}}, parts


_FACTS = {"has_times": True, "has_titles": True, "has_tokens": True, "read_as_rows": True, "child_id": "b"}

WRITERS = [
    Writer(database, Shape.OTHER, **_FACTS),
    Writer(
        storage,
        Shape.FILE_PER_STEP,
        layout="storage",
        move=("storage/session/shop", "storage/session/moved"),
        **_FACTS,
    ),
]
