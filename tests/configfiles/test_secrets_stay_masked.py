import json

import pytest

from apps.configfiles.masked_files import masked_text
from apps.configfiles.masking import masked, unmasked, with_new_masks
from apps.lib.errors import Invalid

SERVER = {
    "url": "https://me:SECRET1@host/mcp?api_key=SECRET2&v=${V}",
    "args": ["--token", "SECRET3", "--root", ".", "--api-key=SECRET4", "-e", "DB=SECRET5", "--key", "SECRET6"],
    "command": "sh -c 'TOKEN=SECRET7 run --password SECRET8 postgres://u:SECRET9@db/x'",
    "env": {"PLAIN": "SECRET10", "REFERENCE": "${HOME}", "DEFAULT": "${A:-SECRET11}", "EMPTY": ""},
    "headers": {"Authorization": "Bearer ${TOKEN}", "X-Key": "SECRET12"},
    "oauth": {"clientId": "public", "clientSecret": "SECRET13"},
    "bearer_token_env_var": "TRACKER_TOKEN",
}


def test_every_secret_is_masked_and_references_stay_as_written():
    shown = masked(SERVER)
    assert "SECRET" not in json.dumps(shown)
    assert shown["env"] == {"PLAIN": "[masked]", "REFERENCE": "${HOME}", "DEFAULT": "[masked]", "EMPTY": ""}
    assert shown["url"] == "https://me:[masked]@host/mcp?api_key=[masked]&v=${V}"
    assert (shown["headers"]["Authorization"], shown["bearer_token_env_var"]) == ("Bearer ${TOKEN}", "TRACKER_TOKEN")
    assert masked(shown) == shown


def test_an_untouched_mask_keeps_its_value_when_what_is_around_it_changes():
    edited = masked(SERVER)
    edited["url"] = edited["url"].replace("host", "other")
    edited["args"] = ["--key", "[masked]", "-v", "--token", "[masked]", "-e", "DB=[masked]"]

    kept = unmasked(edited, SERVER)

    args = ["--key", "SECRET6", "-v", "--token", "SECRET3", "-e", "DB=SECRET5"]
    assert kept == SERVER | {"url": SERVER["url"].replace("host", "other"), "args": args}


def test_a_token_in_a_prompt_survives_edits_to_other_lines():
    old = {"prompt": f"One.\nUse ghp_{'a' * 36} here.\n"}
    assert unmasked({"prompt": "Zero.\nUse [masked] here.\n"}, old)["prompt"] == old["prompt"].replace("One", "Zero")


@pytest.mark.parametrize(
    "change",
    [
        {"env": {"OLD": "[masked]", "NEW": "[masked]"}},
        {"env": {"OLD": "typed", "NEW": "[masked]"}},
        {"env": {"NEW": "[masked as NONE]"}},
        {"env": {"OLD": "[masked, new value]"}},
        {"args": ["--name", "[masked]"]},
        {"args": ["--name [masked] --token typed"]},
    ],
)
def test_a_mask_is_never_written_and_never_uncovers_its_secret(change):
    with pytest.raises(Invalid):
        unmasked(change, {"args": ["--token", "SECRET"], "env": {"OLD": "SECRET"}})


def test_characters_that_cannot_be_shown_survive_edits_to_other_lines():
    old = {"body": "One.\n\x1b[1mBold\x1b[0m\n"}
    assert unmasked({"body": "Zero.\nBold\n"}, old)["body"] == old["body"].replace("One", "Zero")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--db-pass", "hunter2"],
        ["--pass", "hunter2"],
        ["--dbpass", "hunter2"],
        ["--pw", "hunter2"],
        ["-p", "hunter2"],
        ["-P", "hunter2"],
        ["-phunter2"],
        ["-password", "hunter2"],
        ["--api-key-prod", "hunter2"],
        ["--password=a b;c&d=hunter2"],
        ["--password", "a b'c hunter2"],
        ["--env=TOKEN=hunter2"],
        ["--env=DB=hunter2"],
        ["-u", "me:hunter2"],
        ["--header", "X-Team: hunter2"],
        ["--headers", "X-Api-Key", "hunter2"],
        ["Bearer hunter2"],
        ["--config", '{"apiKey":"a b hunter2","team":"shop"}'],
        ["--config", '{\\"apiKey\\": \\"hunter2\\"}'],
        ["Server=db;User Id=me;Password=a b hunter2;Encrypt=yes"],
        ["postgres://me:ab/c+hunter2==@db:5432/shop"],
        ["postgres://me:a@hunter2@db/shop"],
        ["me:hunter2@tcp(db:3306)/shop"],
        ["https://h/mcp?team=shop&sig=hunter2"],
        ["https://h/mcp?x=hunter2a1b2c3d4e5f6g7h8"],
        ["-k", "hunter2a1b2c3d4e5f6g7h8"],
        ["-c", "DB_PASS='a b hunter2' run"],
        ["-c", "DB_PASS=a&b;hunter2 run"],
        ["-c", "run --db-pass hunter2 -v"],
        ["-c", "mysql -u me -p hunter2"],
        ["-c", 'curl -H "X-Team: hunter2" https://h'],
        ["--header", "Authorization Bearer hunter2"],
        ["--header", "Authorization:", "Bearer", "hunter2"],
        ["--headers", "X-Team", "hunter2"],
        ["--headers", '{"X-Team":"hunter2"}'],
        ["--http-header", "X-Team: hunter2"],
        ["-HX-Team: hunter2"],
        ["Authorization: ApiKey hunter2"],
        ["Cookie: a=b; sid=hunter2"],
        ["-eDB=hunter2"],
        ["-e", '"DB=hunter2"'],
        ["--set-env", "DB=hunter2"],
        ["DB=hunter2", "npx"],
        ["API_KEY=a hunter2"],
        ["--privatekey", "hunter2"],
        ["--api-keys", "hunter2"],
        ["--mnemonic", "a b hunter2"],
        ["-k", "hunter2"],
        ["-ume:hunter2"],
        ["--proxy-user", "me+a@example.com:hunter2"],
        ["postgres://me@corp:hunter2@db/shop"],
        ["me:hunter2@db:3306/shop"],
        ["me/hunter2@//db:1521/shop"],
        ["Password=a hunter2;Server=db"],
        ["Server=db; Password=a hunter2; Encrypt=yes"],
        ["https://h/mcp?config=%7B%22apiKey%22%3A%22hunter2%22%7D"],
        ["https://h/mcp?auth[token]=hunter2"],
        ["--config", '{"env":{"DB":"hunter2"}}'],
        ["--config", '{"auth":{"value":"hunter2"}}'],
        ["--config", '{"token":["a", "hunter2"]}'],
        ["-c", "export DB=hunter2 && run"],
        ["-c", 'docker run -e DB="a hunter2" image'],
        ["-c", "docker run --env=DB=hunter2 image"],
        ["-c", "run --password a\\ hunter2"],
        ["-c", "run --token \\\n  hunter2"],
        ["-c", "run --headers X-Api-Key hunter2"],
        ["-c", "run hunter2a1b2c3d4e5f6g7h8"],
        ["/c", 'set "API_KEY=a hunter2" && run'],
        ["-Command", "$env:DB='hunter2'; run"],
    ],
)
def test_a_secret_in_a_commands_arguments_is_masked(arguments):
    server = {"args": ["serve", *arguments]}
    shown = masked(server)
    assert "hunter2" not in json.dumps(shown)
    assert masked(shown) == shown
    assert unmasked({"args": ["first", *shown["args"]]}, server) == {"args": ["first", *server["args"]]}


@pytest.mark.parametrize(
    "fields",
    [
        {"auth": {"type": "http", "scheme": "Digest", "value": "hunter2"}},
        {"auth": {"type": "apiKey", "key": "hunter2"}},
        {"mcp_servers": {"a": {"auth": {"client_secret": "hunter2"}, "headers": {"X": "hunter2"}}}},
        {"env": [{"name": "DB", "value": "hunter2"}, "DB=hunter2"]},
        {"settings": [{"name": "API_KEY", "value": "hunter2"}]},
        {"shell_environment_policy": {"set": {"DB": "hunter2"}}},
        {"db_pass": "hunter2", "API_KEY_PROD": "hunter2"},
    ],
)
def test_a_secret_under_any_key_is_masked(fields):
    assert "hunter2" not in json.dumps(masked(fields))


def test_what_is_no_secret_stays_readable():
    server = {
        "url": "https://h:8443/a@b/mcp?team=shop&read_only=true&page=2",
        "args": [
            *("run", "-p", "8080:80", "-p", "@scope/tool", "-e", "API_KEY", "image", "-port", "80"),
            *("--key-file", "/etc/key.pem", "--no-auth", "serve", "--auth=false", "--model", "large-4-5-20250929"),
            *("git+ssh://git@host/repo", "--bypass", "cache"),
            *("npm:tool@1.2", "org/tool@latest", "image:3@sha256:0a1b", "--env", "staging", "-k", "https://h"),
            *("--header", "Authorization: Bearer ${TOKEN}", "--header", "Authorization:${AUTH}"),
            *("--config", '{"team": "shop", "tools": ["a"]}', "-c", 'cd /srv && DB="$DB" npx -y tool --port=80'),
        ],
        "auth": "oauth",
        "oauth": {"token_url": "https://h/token", "token_endpoint_auth_method": "client_secret_post"},
        "tool_output_token_limit": 4000,
        "env": {"A": "${input:api-key}"},
    }
    assert masked(server) == server


@pytest.mark.parametrize(
    ("old", "edited", "written"),
    [
        ("https://h?key=ONE&token=TWO", "https://h?token=[masked]&key=[masked]", "https://h?token=TWO&key=ONE"),
        ("https://h?key=ONE&token=TWO", "https://h?key=new&token=[masked]", "https://h?key=new&token=TWO"),
        ("https://h?key=ONE&token=TWO", "https://h?token=[masked]", "https://h?token=TWO"),
        ("https://h?key=ONE&key=TWO", "https://h?key=new&key=[masked]", "https://h?key=new&key=TWO"),
        ("A_KEY=ONE B_KEY=TWO x", "B_KEY=[masked] A_KEY=[masked] y", "B_KEY=TWO A_KEY=ONE y"),
        ("A_KEY=ONE B_KEY=TWO x", "B_KEY=[masked] C_KEY=[masked] x", "B_KEY=TWO C_KEY=ONE x"),
        ("A_KEY=ONE B_KEY=TWO x", "C_KEY=[masked as B_KEY] x", "C_KEY=TWO x"),
        ("pg://u:ONE@a pg://u:TWO@b", "pg://u:[masked]@b pg://u:[masked]@a", "pg://u:TWO@b pg://u:ONE@a"),
        (["-e", "A=ONE", "-e", "B=TWO"], ["-e", "B=[masked]", "-e", "C=[masked]"], ["-e", "B=TWO", "-e", "C=ONE"]),
        (["--key", "ONE", "--key", "TWO"], ["--key", "new", "--key", "[masked]"], ["--key", "new", "--key", "TWO"]),
        (["-p", "ONE"], ["--db-pass=[masked]"], ["--db-pass=ONE"]),
        (
            {"env": {"A": "ONE", "B": 2}},
            {"env": {"B": "[masked] (not text)", "C": "[masked]"}},
            {"env": {"B": 2, "C": "ONE"}},
        ),
    ],
)
def test_a_mask_belongs_to_its_name(old, edited, written):
    assert unmasked({"run": edited}, {"run": old}) == {"run": written}


@pytest.mark.parametrize(
    ("old", "edited"),
    [("A_KEY=ONE B_KEY=TWO", "C_KEY=[masked]"), ("x --key ONE --key TWO", "x --key [masked]")],
)
def test_a_mask_that_could_be_either_secret_is_refused(old, edited):
    with pytest.raises(Invalid, match="not clear which secret"):
        unmasked({"command": edited}, {"command": old})


def test_a_diff_marks_only_the_secret_that_changed():
    old = {"args": ["--key", "ONE", "A_KEY=1 B_KEY=2"]}
    new = {"args": ["-v", "--key", "ONE", "A_KEY=1 B_KEY=3"]}
    assert with_new_masks(new, old)["args"] == ["-v", "--key", "[masked]", "A_KEY=[masked] B_KEY=[masked, new value]"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.toml", 'command = "x"  # token: hunter2\n'),
        ("a.toml", 'command = "x"  # the password is hunter2\n'),
        ("a.toml", 'command = "x"  # DB=hunter2\n'),
        ("a.toml", 'env = { A = "b" }  # was hunter2\n'),
        ("a.toml", '# args = ["-p", "hunter2"]\n'),
        ("a.toml", '# args = [\n#   "--token",\n#   "hunter2",\n# ]\n'),
        ("a.toml", '# [mcp_servers.old.env]\n# db = "hunter2"\n'),
        ("a.toml", '[env]\n# db = "hunter2"\ndb = "b"\n'),
        ("a.json", '{"command": "x" // api_key=hunter2\r\n}'),
        ("a.json", '{"command": "x", /* old\n"DB": "hunter2" */ "args": []}'),
        ("a.json", '{"env": {"A": "hunter2"},\n"env": {"A": "b"}}'),
        ("a.md", "---\nname: a # pass: hunter2\nauth:\n  value: b # hunter2\n---\n"),
        ("a.md", "---\nauth:\n  value: hunter2\nauth:\n  value: b\n---\n"),
    ],
)
def test_a_secret_that_no_parser_sees_is_masked_in_a_files_text(path, text):
    shown = masked_text(path, text)
    assert "hunter2" not in shown
    assert masked_text(path, shown) == shown


def test_a_harmless_comment_stays_in_a_files_text():
    text = '# Ticket tools\n[a]\nurl = "https://h/#top"  # TODO: ask the team\n'
    assert masked_text("a.toml", text) == text
