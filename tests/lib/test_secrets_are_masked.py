"""Secrets here are joined from pieces, so that no scanner takes this file for a leak."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.lib.secrets import MASK, mask, mask_named, mask_with_kinds

RANDOM = "q7Zt2LmX9vRb4Kc8" + "Nw3Hy6Pd1Fs5Gj0AeUoI"
TOKENS = [
    *(prefix + RANDOM for prefix in ("sk-", "sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "glpat-", "AIza")),
    *(prefix + RANDOM for prefix in ("xoxb-12-", "sk_live_", "whsec_", "npm_", "hf_", "gsk_", "xai-", "ya29.")),
    *(prefix + RANDOM for prefix in ("pypi-Ag", "hvs.", "dop_v1_", "lsv2_pt_", "ATATT3", "AGE-SECRET-KEY-1")),
    "AKIA" + "Q7ZT2LMX9VRB4KC8",
    "tdk_" + "0123456789abcdef" * 3,
    "SG." + RANDOM[:22] + "." + RANDOM + "1234567",
    ".".join(["eyJ" + "hbGciOiJIUzI1NiJ9", "eyJ" + "zdWIiOiIxIn0", RANDOM]),
]
KEY_LINES = "\n".join([RANDOM + RANDOM[:28]] * 3)
BEGIN, END = (f"-----{edge} RSA " + "PRIVATE KEY-----" for edge in ("BEGIN", "END"))
IN_CONTEXT = [
    *(("see\n§, then", token) for token in TOKENS),
    ("\x1b[32m§\x1b[0m", TOKENS[3]),
    ("postgres://app:§@db.internal:5432/shop", "p@ss" + "w0rd"),
    ("redis://:§@cache", "sword" + "fish"),
    ("https://§@git.test/repo.git", RANDOM),
    ("https://api.test/v1?access_token=§&page=2", RANDOM),
    ("https://bucket.test/a?X-Amz-Signature=§&b=1", RANDOM),
    ("https://hooks.slack.com/services/T01/B02/§", RANDOM),
    ("curl -s -u deploy:§ https://ci.test", "sword" + "fish"),
    ("curl -u deploy:§ localhost:9200", "sword" + "fish"),
    ("curl -H 'Authorization: Bearer §' x", "abc.def" + "-ghi"),
    ('{"Authorization": "Basic §"}', "dXNlcjpw" + "YXNz"),
    ("X-Api-Key: §\nAccept: */*", RANDOM),
    ("Cookie: theme=dark; sid=§; a=b", RANDOM),
    ("send Bearer § along", RANDOM),
    ("export DB_PASSWORD=§\nls", "sword" + "fish"),
    ("  POSTGRES_PASSWORD: §\n", "sword" + "fish"),
    ("password: §\n", "hunter" + "2"),
    ("aws_secret_access_key = §", RANDOM + "/a+b"),
    ("MAPS_KEY=§", RANDOM),
    ('password = "§"', "correct horse " + "battery"),
    ('config["api_key"] = "§"', "plain" + "letters"),
    ("client_secret: str = '§'", RANDOM),
    ('{"token": "§", "n": 1}', RANDOM),
    ("login --password § --verbose", "hunter" + "2!"),
    ("Server=db;Password=§;Port=1", "sword" + "fish"),
    ("<password>§</password>", "sword" + "fish"),
    (f"{BEGIN}§{END}\nnext", f"\n{KEY_LINES}\nAb==\n"),
    (f"1→{BEGIN}§{END}", f"\n2→{KEY_LINES}\n5→"),
    (f"{BEGIN}§\n[output cut]", f"\n{KEY_LINES}"),
]
ORDINARY = [
    *("password = get_password(user)", "connect(password=password, token=self.token)", "def f(password: str): ..."),
    *('api_key = os.environ["API_KEY"]', "apiKey: process.env.OPENAI_API_KEY,", "SECRET_KEY = settings.SECRET_KEY"),
    *("API_KEY=${API_KEY}", "PASSWORD=$DB_PASSWORD", "token: ${{ secrets.GITHUB_TOKEN }}", "API_KEY=<your key>"),
    *("API_KEY=your-api-key-here", "sk-" + "x" * 40, '"password": "********"', "PWD=/home/dev/shop2024a1b2"),
    *("Authorization: Bearer $TOKEN", 'f"Authorization: Bearer {token}"', "postgres://user:${PASSWORD}@db/x"),
    *('{"max_tokens": 4096, "input_token": 123456789012}', 'token = "identifier"', 'key = "user:1234:profile"'),
    *('getpass("Password: ") or input("x")', "if password == other1:", "the password is wrong", "--password PASSWORD"),
    *("task-management-dashboard-component-v2", "sk-fading-circle-large-spinner", "http://localhost:8080/a@b"),
    *("git@github.com:a/b.git", "commit 0123456789abcdef0123456789abcdef01234567", '"password=" + typed + "&"'),
    *(f'if text.startswith("{BEGIN}") and text.endswith("{END}"):', '"api_key": "OPENAI_API_KEY"'),
]


@pytest.mark.parametrize("escapes", [0, 1, 2])
def test_a_secret_is_masked_and_nothing_else_however_often_it_was_json_escaped(escapes):
    for context, secret in IN_CONTEXT:
        text, expected = context.replace("§", secret), context.replace("§", MASK)
        for _ in range(escapes):
            text, expected = json.dumps(text), json.dumps(expected)
        assert mask(text) == expected
        assert mask(expected) == expected


def test_code_prose_and_placeholders_are_left_alone():
    for text in (*ORDINARY, *map(json.dumps, ORDINARY)):
        assert mask(text) == text


def test_a_json_member_is_masked_by_its_name():
    assert mask_named("db_password", "two words") == mask_named("X-Api-Key", "abcdefgh") == MASK
    assert mask_named("Authorization", "Bearer " + RANDOM) == f"Bearer {MASK}"
    assert mask_named("cookie", "sid=" + RANDOM) == f"sid={MASK}"
    kept = [("password", "${PW}"), ("password", ""), ("password", True), ("token", "comma"), ("next_token", RANDOM)]
    for name, value in [*kept, ("Authorization", "Bearer ${TOKEN}"), ("key", RANDOM)]:
        assert mask_named(name, value) == value


def test_every_telling_name_works_in_text_as_it_does_in_json():
    names = "password passwd passphrase db_pass pwd secret token apiKey secret_key_base private-key-data auth"
    for name in [*names.split(), "authorization", "credential", "credentials"]:
        assert mask_named(name, RANDOM) == MASK
        for form in ("{}={}", "{}: {}", "'{}' => '{}'", "{} := `{}`", "--{} {}", '{}: string = "{}"'):
            assert mask(form.format(name, RANDOM)) == form.format(name, MASK)


def test_each_mask_has_the_kind_of_what_it_covers():
    kinds = {
        f"GITHUB_TOKEN={TOKENS[3]}": "GitHub token",
        f"postgres://app:{RANDOM}@db/shop": "password in a connection string",
        json.dumps({"output": f"A=1\nDB_PASSWORD={RANDOM}\n"}): "value of DB_PASSWORD",
        f"mysql -p{RANDOM} shop": "password given to mysql",
        f"see gsk_{RANDOM}": "token that starts with gsk_",
        f"{BEGIN}\n{KEY_LINES}\n{END}": "private key",
    }
    text = "\n".join([f"API_KEY={MASK}", *kinds])

    assert mask_with_kinds(text) == (mask(text), list(kinds.values()))
    assert mask_with_kinds("nothing to hide") == ("nothing to hide", [])


def test_a_kind_never_names_what_is_masked():
    assert mask_with_kinds(f"ghp_{RANDOM}_secret: {RANDOM}") == (f"{MASK}: {MASK}", ["GitHub token", "secret"])


def test_a_key_that_lacks_its_first_lines_is_masked():
    assert mask(f"$ tail key\n{KEY_LINES}\nAbcd==\n{END}") == f"$ tail key\n{MASK}{END}"


def test_a_secret_is_masked_among_a_crowd_of_names():
    assert RANDOM not in mask(f"{'pw=a ' * 500} password={RANDOM} {'pw=a ' * 500}")


PIECES = [*TOKENS[::4], RANDOM, BEGIN, END, KEY_LINES, MASK, "password", "API_KEY", "Cookie", "Authorization", "Bearer"]


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*PIECES, "x://", "ab1", *"=:\"'\\@ \n-é\ud800"]), max_size=14).map("".join))
def test_masking_twice_changes_nothing_more(text):
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize("piece", ["sk-", "eyJ-", "password=", 'token="', "a://b:", BEGIN, "cookie:a=", "\\", "curl "])
def test_a_secret_is_found_after_awkward_repeats(piece):
    assert mask(f"{piece * 5000} @?\n\n{TOKENS[3]}").endswith(MASK)
