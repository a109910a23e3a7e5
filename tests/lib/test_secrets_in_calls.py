import json

import pytest

from apps.lib.secrets import MASK
from apps.lib.secrets.calls import mask_call

SECRETS = ["Xk9" + "mQ81p0zRw4t", "my.pw[" + "2024]", "walrus" + "lantern"]
PATCH = "*** Begin Patch\n*** Add File: secrets/db.txt\n+§\n*** Add File: a.py\n+version2\n*** End Patch"
CALLS = [
    ("shell", {"command": "printenv DB_PASSWORD"}, "§\n"),
    ("shell", {"command": "echo $API_KEY"}, "§"),
    ("shell", {"cmd": 'cd app && echo "${CIRCLE_TOKEN}" 2>&1'}, "Exit code: 0\nOutput:\n§\n"),
    ("shell", {"command": ["bash", "-lc", "cat /run/secrets/db"]}, "§"),
    ("shell", {"command": "Write-Output $env:DB_PASSWORD"}, "§\r\n"),
    ("shell", {"command": "grep ^DB_PASSWORD .env | cut -d= -f2"}, "§"),
    ("shell", {"command": "gh auth token"}, "§"),
    ("shell", {"command": "echo '§' > .vault_pass"}, ""),
    ("shell", {"command": "cat > api_key.txt <<'EOF'\n§\nEOF\nmakeall"}, ""),
    ("read_file", {"file_path": "/app/secrets/db_password.txt"}, "     1→§\n     2→\n"),
    ("read_file", {"path": "C:\\app\\token.txt"}, "<path>token.txt</path>\n1: §"),
    ("write_file", {"file_path": "/app/db_password.txt", "content": "§\n"}, "Success"),
    ("edit", {"file_path": "/app/.env", "old_string": "§", "new_string": "§-2"}, "Updated:\n  4→DB=§-2"),
    ("edit", {"file_path": ".env.local", "edits": [{"old_string": "§", "new_string": ""}]}, "Updated"),
    ("patch", PATCH, "Success"),
    ("mcp__browser__type", {"element": "Password field", "ref": "e12", "text": "§"}, "await box.fill('§');"),
    ("mcp__browser__fill", {"selector": "input[name=api_key]", "value": "§"}, "Filled"),
    ("mcp__browser__form", {"fields": [{"name": "Password for admin", "value": "§"}, {"value": "someone"}]}, ""),
    ("mcp__vault__get_secret", {"id": "db"}, "§"),
    ("shell", {"command": "DB_PASSWORD=§ ./connect"}, "could not sign in with §."),
    ("shell", {"command": "./connect §"}, "DB_PASSWORD=§"),
    ("mcp__db__connect", {"password": "§", "args": ["-v"]}, "refused: §"),
]


def filled(value, secret):
    return json.loads(json.dumps(value, ensure_ascii=False).replace("§", secret))


@pytest.mark.parametrize("secret", SECRETS)
def test_a_call_shows_its_secret_nowhere_and_keeps_all_else(secret):
    for name, arguments, output in CALLS:
        expected = filled(json.loads(json.dumps([arguments, output, None]).replace("\\u00a7-2", "§")), MASK)

        assert mask_call(name, *filled([arguments, output], secret)) == expected
        assert mask_call(name, *expected) == expected


def test_a_printed_passphrase_is_masked_with_its_spaces():
    assert mask_call("shell", {"command": "printenv DB_PASSWORD"}, "Walrus lantern 7\n")[1] == f"{MASK}\n"


def test_an_env_file_keeps_its_plain_settings():
    text = "# Mail\nMODE=production\nPORT=8080\nHOST=db1.internal\nMODEL=small-4o\nURL=http://a.test/v2\nWEATHER=§\n"
    for name, arguments in (("shell", {"command": "cat .env"}), ("read_file", {"path": "deploy/prod.env"})):
        assert mask_call(name, arguments, filled(text, SECRETS[0]))[1] == filled(text, MASK)


@pytest.mark.parametrize(
    "call",
    [
        ("shell", {"command": "printenv HOSTNAME"}, "build42"),
        ("shell", {"command": "printenv DB_PASSWORD"}, "Exit code 1"),
        ("shell", {"command": "cat db_password.txt"}, "cat: db_password.txt: No such file or directory"),
        ("shell", {"command": "echo $API_KEY | signin"}, "Welcome"),
        ("shell", {"command": "echo $API_KEY; ls"}, "\nMakefile\nREADME.md\nscripts"),
        ("shell", {"command": "ls secrets; grep -l password *"}, "notes2"),
        ("shell", {"command": "cat /etc/passwd"}, "root:x:0:0:root:/root:/bin/bash"),
        ("read_file", {"file_path": "/app/secrets/password.py"}, "1→base64encode"),
        ("edit", {"file_path": "/app/.env", "old_string": "PORT=8080", "new_string": "PORT=9090"}, "Updated"),
        ("mcp__browser__type", {"element": "Search field", "text": "walrus99"}, ""),
        ("", None, None),
    ],
)
def test_other_calls_are_left_alone(call):
    name, arguments, output = call

    assert mask_call(name, arguments, output) == [arguments, output, None]


def test_a_password_that_is_an_everyday_word_is_masked_only_after_its_name():
    arguments = {"command": "POSTGRES_PASSWORD=postgres DB_PASSWORD=test ./run"}

    assert mask_call("shell", arguments, "postgres is up, 1 test")[1] == "postgres is up, 1 test"


def test_the_rest_of_a_step_loses_the_same_values_also_where_they_are_escaped():
    secret = 'a"b\\' + "cdé9"

    def records(value):
        return [{"id": "r1d9x7", "output": json.dumps({"stdout": f"{value}\n", "code": 0})}, {"note": f"is {value}"}]

    assert mask_call("shell", {"command": "printenv DB_PASSWORD"}, None, records(secret))[2] == records(MASK)
