"""A long session, written turn by turn as its agent would."""

from functools import partial

from tests.formats.contract import Rows, Talk
from tests.formats.folder import write_files
from tests.formats.vtcode import writer as vtcode_writer
from tests.formats.writers import writer_of
from tests.support.stores import append


class Appended(str):
    """Text for the end of a file."""


def prompts(count):
    return [f"Please look into order{turn}x and tell me why the customer was charged twice." for turn in range(count)]


def changes(files, turns, name="long"):
    """What a range of turns adds to the earlier ones, as paths and contents for `grow`. `files` is a writer's."""
    before = files(Talk(name, prompts(turns[0]))) if turns[0] else {}
    after = files(Talk(name, prompts(turns[-1] + 1)))
    return [(path, _news(before.get(path), now)) for path, now in after.items() if now != before.get(path)]


def _news(before, now):
    if before is None:
        return now
    if isinstance(now, Rows):
        known = set(before.rows)
        return Rows(now.schema, [row for row in now.rows if row not in known])
    return Appended(now[len(before) :]) if now.startswith(before) else now


def grow(root, changed):
    for path, content in changed:
        if isinstance(content, Appended):
            append(root / path, content)
        else:
            write_files(root, {path: content})


# The names by which the benchmarks and two tests still ask for a format's changes.
TURNS_PER_SNAPSHOT = 20
arc_llama = partial(changes, writer_of("arc-llama").files)
atif = partial(changes, writer_of("atif").files)
claude_code = partial(changes, writer_of("claude-code").files)
codex = partial(changes, writer_of("codex").files)
crabtalk = partial(changes, writer_of("crabtalk").files)
gemini_cli = partial(changes, writer_of("gemini-cli").files)
opencode = partial(changes, writer_of("opencode").files)
tinyagents = partial(changes, writer_of("tinyagents").files)
tinycortex = partial(changes, writer_of("tinycortex").files)


def vtcode(turns, name="long", *, checkpoints=True):
    files = vtcode_writer.with_logs if checkpoints else vtcode_writer.snapshots
    return changes(partial(files, compact_every=TURNS_PER_SNAPSHOT), turns, name)
