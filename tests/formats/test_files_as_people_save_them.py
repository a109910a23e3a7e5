"""A file saved another way gives the same sessions as the clean one, or a problem that names the cause."""

import json
import re

import pytest

from apps.configfiles.draft import Draft
from apps.configfiles.reading import read_configs
from apps.stores.discovery import Store, find_stores
from apps.stores.formats.arc_llama.exchange import chats_in_file, import_chats
from apps.stores.reading.jsonl import read_objects
from apps.stores.reading.values import as_time
from apps.stores.registry import FORMATS
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.formats.contract import ARGUMENTS, START_MS, Shape, Talk, iso, json_lines
from tests.formats.writers import with_configs, with_text_files, with_writers, writer_of
from tests.support.readers import read_store
from tests.support.stores import append, import_store, snapshot

TALK = Talk("a", ["first", "Zoë 名前"], title="Named", tokens=1234)


def each_record(change):
    def save(text):
        is_json = text.startswith("{")
        return ("".join(change(json.loads(line)) + "\n" for line in text.splitlines()) if is_json else text).encode()

    return save


def quoted(value):
    if isinstance(value, dict):
        return {key: quoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [quoted(item) for item in value]
    return json.dumps(value) if isinstance(value, int | float) else value


TEXT_FORMS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "no last newline": lambda text: text.removesuffix("\n").encode(),
}
FORMS = TEXT_FORMS | {
    "UTF-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "blank lines": each_record(lambda record: f"\n{json.dumps(record)}\n  "),
    "joined lines": lambda text: text.replace("}\n{", "}{").encode(),
    "CR alone": lambda text: text.replace("}\n{", "}\r{").encode(),
    "indented": each_record(lambda record: json.dumps(record, indent=2, ensure_ascii=False)),
    "sorted with tabs": each_record(lambda record: json.dumps(record, indent="\t", sort_keys=True)),
    "numbers in quotes": each_record(lambda record: json.dumps(quoted(record))),
    "another zone": lambda text: text.replace(iso(), "2026-09-01 11:00:00.000+0200").encode(),
}


def saved(writer, root, save):
    for path, text in writer.files(TALK).items():
        append(root / path, save(text))
    return root


def meaning(writer, root):
    sessions, problems = read_store(writer.kind, root)
    [session] = sessions.values()
    steps = [(step.kind, step.text, step.at) for step in session.steps]
    tokens = [request.tokens for request in session.requests]
    return problems, session.native_id, session.title, session.started_at, tokens, steps


@with_text_files
@pytest.mark.parametrize("form", FORMS)
def test_a_store_is_found_and_means_the_same(writer, form, tmp_path):
    root = saved(writer, tmp_path / "saved", FORMS[form])

    assert find_stores(root) == [Store(writer.kind, root)]
    assert meaning(writer, root) == meaning(writer, saved(writer, tmp_path / "clean", str.encode))


def with_one_more_key(value):
    """The value again for each object in it, with a key added to that one alone."""
    if value == ARGUMENTS:  # With another key, it is another call.
        return
    if isinstance(value, dict):
        yield value | {"x-added": 1}
        yield from (value | {key: each} for key, item in value.items() for each in with_one_more_key(item))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from ([*value[:at], each, *value[at + 1 :]] for each in with_one_more_key(item))


@with_text_files
def test_an_unknown_key_in_any_one_object_changes_nothing(writer, tmp_path):
    root = saved(writer, tmp_path, str.encode)
    clean = meaning(writer, root)

    for path in [each for each in root.rglob("*") if each.is_file() and each.read_text().startswith("{")]:
        text = path.read_text()
        for records in with_one_more_key([json.loads(line) for line in text.splitlines()]):
            # A graph's state is its application's own, so a key there is news.
            if not any("x-added" in record.get("state", ()) for record in records):
                path.write_text(json_lines(*records))
                assert meaning(writer, root) == clean, records
        path.write_text(text)


@pytest.mark.parametrize(
    ("save", "cause"),
    [
        (lambda text: text.encode("utf-16-le") + b"\n", "UTF-16 without a byte-order mark"),
        (lambda text: text.encode("cp1252", "replace"), "not valid UTF-8"),
        (lambda text: text.replace("1234", '"1,234"').encode(), "'1,234' is not a count"),
        (lambda text: text.replace("1234", "-1234").encode(), "'-1234' is not a count"),
    ],
)
@with_writers(lambda writer: writer.shape == Shape.LINES and writer.has_times and writer.has_tokens)
def test_what_cannot_be_read_is_named(writer, save, cause, tmp_path):
    _, problems = read_store(writer.kind, saved(writer, tmp_path, save))

    assert any(cause in problem.cause and not problem.cut_short for problem in problems)


@with_writers(lambda writer: writer.has_times and writer.shape != Shape.OTHER)
def test_a_date_that_could_be_either_month_is_named_with_its_file(writer, tmp_path):
    def save(text):
        for turn in TALK.turns:
            time = rf'"{re.escape(turn.iso)}"|{turn.ms}\b|{turn.ms // 1000}\b'
            text = re.sub(time, '"01/09/2026 09:00"', text)
        return text.encode()

    sessions, [problem] = read_store(writer.kind, saved(writer, tmp_path, save))

    assert sessions.keys() == {"a"}
    assert problem.cause.startswith("'01/09/2026 09:00' is not a")
    if not writer.read_as_rows:
        assert b"01/09/2026" in (tmp_path / problem.path).read_bytes().split(b"\n")[problem.line - 1]


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("spelling", [START_MS, START_MS / 1000, str(START_MS), "20260901T090000Z", "2026-09-01 09:00"])
def test_a_time_is_the_same_however_it_is_spelled(spelling, scale):
    assert as_time(spelling, scale) == START_MS


def test_an_unreadable_value_is_reported_once_however_the_file_grows(db, store):
    transcript = Transcript(store).prompt("Go")
    source = import_store(store)
    for number in range(8):
        transcript.prompt("More", **({"timestamp": f"day {number}"} if number in (5, 6) else {})).reply("Done")
        sync_source(source)

    [message] = snapshot(source)["problems"]
    assert "line 12: 'day 5' is not a time" in message
    assert "nor can 1 more be read" in message


@pytest.mark.parametrize(("written", "errors"), [("true", 1), ("TRUE", 1), (1, 1), ("false", 0), (0, 0)])
def test_a_failure_in_quotes_is_a_failure(db, store, written, errors):
    Transcript(store).prompt("Go").call("Bash", {}, failed=written).prompt("Injected", isMeta="true")
    session = import_store(store).sessions.get()

    assert (session.tool_errors, session.prompts, session.source.problems.count()) == (errors, 1, 0)


def test_an_indented_record_keeps_its_place_and_waits_while_it_is_written():
    data = b'{"a": 1}\n{\n  "b": [\n    {}\n  ]\n}\n{\n{"c": 3}\n{\n  "d":\n'

    first, second, stray, third, unfinished = read_objects([data], "file")

    assert [each.value for each in (first, second, third)] == [{"a": 1}, {"b": [{}]}, {"c": 3}]
    assert json.loads(data[second.origin.offset :][: second.origin.length]) == second.value
    assert (third.origin.line, data[third.origin.offset :][:4]) == (8, b'{"c"')
    assert [(each.line, each.cut_short) for each in (stray, unfinished)] == [(7, False), (9, True)]


@pytest.mark.parametrize("form", FORMS)
def test_an_uploaded_file_of_chats_means_the_same_or_is_named(form, tmp_path):
    message = {"role": "user", "content": "one\ntwo", "timestamp": START_MS // 1000}
    chat = {"id": "a", "title": "Zoë 名前", "created_at": START_MS / 1000, "messages": [message]}
    text = json.dumps({"chats": [chat]})

    def upload(name, save):
        plan = import_chats(tmp_path / name, chats_in_file(save(f"{text}\n")), now=START_MS / 1000)
        for change in (each for each in plan.changes if each.form == "file"):
            append(tmp_path / name / change.path, change.after)
        return plan.result.error_details or meaning(writer_of("arc-llama"), tmp_path / name)

    named = ["a: could not import chat (created_at: It must be a number of seconds since 1970.)"]
    assert upload("saved", FORMS[form]) == (named if form == "numbers in quotes" else upload("clean", str.encode))


@pytest.mark.parametrize("form", TEXT_FORMS)
@with_configs
def test_a_config_means_the_same_or_is_named(writer, form, tmp_path):
    def read(name, save):
        for path, text in writer.configs.items():
            append(tmp_path / name / path, save(text))
        inventory = read_configs(Draft(FORMATS[writer.kind].configs, tmp_path / name))
        fields = [{key: str(value).strip() for key, value in each.fields.items()} for each in inventory.entries]
        return fields, {problem.path: problem.cause for problem in inventory.problems}

    named = [], dict.fromkeys(writer.configs, "not valid UTF-8")  # The agents cannot read UTF-16 either.
    assert read("saved", TEXT_FORMS[form]) == (named if form == "UTF-16" else read("clean", str.encode))


@pytest.mark.parametrize("form", ["blank lines", "indented", "sorted with tabs"])
def test_a_json_config_means_the_same_however_it_is_laid_out(form, tmp_path):
    text = writer_of("claude-code").configs[".claude.json"]
    append(tmp_path / ".claude.json", FORMS[form](text))

    [entry] = read_configs(Draft(FORMATS["claude-code"].configs, tmp_path)).entries

    assert {entry.name: entry.fields} == json.loads(text)["mcpServers"]


@pytest.mark.parametrize(
    ("kind", "path", "field", "value"),
    [
        ("claude-code", "agents/scout.md", "maxTurns", "3"),
        ("gemini-cli", "settings.json", "timeout", "5"),
        ("crabtalk", "local/settings.toml", "auto_restart", "true"),
    ],
)
def test_a_quoted_number_or_flag_in_a_config_is_a_fault_of_its_field(kind, path, field, value, tmp_path):
    append(tmp_path / path, writer_of(kind).configs[path].replace(f" {value}", f' "{value}"'))

    [entry] = read_configs(Draft(FORMATS[kind].configs, tmp_path)).entries

    assert field in [fault.field for fault in entry.place.dialect.faults(entry.handle, entry.fields)]


def test_a_chats_role_counts_in_any_case(tmp_path):
    root = saved(writer_of("arc-llama"), tmp_path / "saved", lambda text: text.replace('"user"', '" User "').encode())

    assert meaning(writer_of("arc-llama"), root) == meaning(
        writer_of("arc-llama"), saved(writer_of("arc-llama"), tmp_path / "clean", str.encode)
    )


@pytest.mark.parametrize(("rest", "cut_short"), [(b'{"c": "Zo\xc3', True), (b'{"c": }\n', False), (b" junk\n", False)])
def test_records_that_share_a_line_keep_their_own_bytes_and_outlive_damage_after_them(rest, cut_short):
    data = '\ufeff{"a": "名前 }{"}{"b": 2}'.encode() + rest

    first, second, problem = read_objects([data], "f")

    for record in (first, second):
        assert json.loads(data[record.origin.offset :][: record.origin.length]) == record.value
    assert (first.value, second.value, second.origin.line) == ({"a": "名前 }{"}, {"b": 2}, 1)
    assert (problem.line, problem.cut_short) == (1, cut_short)
