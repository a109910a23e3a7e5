import random
import re
import sysconfig
from collections import Counter
from pathlib import Path

import pytest

from apps.lib import secrets
from apps.lib.secrets import MASK, mask, secret_spans
from apps.lib.text import safe_value
from apps.stores.editing.unmasking import masked, unmasked
from tests.support.secret_corpus import FRAMES, KINDS, cases
from tests.support.secret_forms import FORMS

SECRET = KINDS["base64"](random.Random(1))


def test_the_corpus_is_caught_in_every_form_and_little_else_is_masked():
    missed = Counter()
    tried = Counter()
    for case in cases(seed=1):
        result = mask(case.text)
        tried[case.group] += 1
        missed[case.group] += not case.is_caught(result)
        if case.kind in ("hex", "human", "word", "phrase"):
            assert result == case.expected
        assert mask(result) == result

    assert {group: count for group, count in missed.items() if count > tried[group] / 100} == {}
    assert missed.total() <= tried.total() / 500


@pytest.mark.parametrize(
    ("form", "kind"),
    [("SECRET_KEY=§\nDEBUG=1", "django"), ("DB_PASSWORD=§", "punctuation"), ("postgres://app:§@db/shop", "base64")],
)
def test_a_value_is_masked_to_its_end_whatever_its_punctuation(form, kind):
    chance = random.Random(kind)

    results = {mask(form.replace("§", KINDS[kind](chance))) for _ in range(200)}

    assert results - {form.replace("§", f"{quote}{MASK}{quote}") for quote in "\"'`"} == {form.replace("§", MASK)}


def test_a_very_long_value_is_masked_to_its_end():
    for form in ("API_KEY=§ next", '{"api_key": "§"}', "mysql -p§ shop", "Authorization: Bearer §\nAccept: */*"):
        assert mask(form.replace("§", SECRET.rstrip("=") * 500)) == form.replace("§", MASK)


def test_what_earlier_rules_left_after_a_mask_goes_too():
    for form in ("SECRET_KEY=§\nA=1", "db:\n  password: §\n", "postgres://app:§@db/shop", "run --password § -v"):
        assert mask(form.replace("§", f"{MASK}(x9&b!")) == form.replace("§", MASK)


def test_the_command_after_a_variable_stays_in_sight():
    for form in ("PGPASSWORD=§ dropuser bob", "cd /srv\nDB_PASSWORD=§ wipe all\nls", 'sh -c "DB_PASSWORD=§ rm data"'):
        assert mask(form.replace("§", "walrus")) == form.replace("§", MASK)


JSON_FORMS = [
    lambda secret: ["deploy", "--token", secret, "--fast"],
    lambda secret: {"command": ["mysql", "-u", "root", f"-p{secret}", "shop"]},
    lambda secret: {"command": ["bash", "-lc", f"DB_PASSWORD={secret} make test"]},
    lambda secret: {"steps": [["docker", "login", "-u", "ci", "-p", secret]]},
    lambda secret: {"command": "redis-cli", "args": ["-a", secret, "ping"]},
    lambda secret: {"env": [{"name": "DB_PASSWORD", "value": secret}, {"name": "MODE", "value": "fast"}]},
    lambda secret: {"kind": "Secret", "data": {"conn": secret}},
    lambda secret: {"db_password": {"sensitive": True, "value": secret}},
    lambda secret: {"api_keys": [secret], "API_KEY_PROD": secret},
]


@pytest.mark.parametrize("form", JSON_FORMS)
def test_a_secret_in_a_calls_arguments_is_known_by_its_neighbours(form):
    assert safe_value(form(SECRET)) == safe_value(form(MASK)) == form(MASK)
    assert masked({"input": form(SECRET)}) == {"input": form(MASK)}
    assert unmasked({"input": form(MASK), "n": 2}, {"input": form(SECRET), "n": 1}) == {"input": form(SECRET), "n": 2}


ORDINARY = r"""
mkdir -p build/secrets && ssh -p 2222 host
docker run -p 8080:80 -e API_KEY shop
mysql -u root -p shop
docker login --password-stdin -u ci
  --password string   The password to use
Pass --token to the tool, or the --password flag.
--- PASS: TestLogin2/case_12 (0.00s)
API_KEY_FILE=/run/secrets/api_key
PASSWORD_MIN_LENGTH=12345678
SECRET_NAME=shop-db-2024
SECRET_KEY = os.environ["SECRET_KEY"]
DB_PASSWORD=$(cat /run/secrets/db)
DB_PASSWORD: ${DB_PASSWORD:?set it}
    password: SecretStr
def sign(request, access_token=None):
SigningKey = backend.Ed25519X2SigningKey
    password: db_password,
    password = form.cleaned_data["password1"]
    password: The password of the account.
auth := &http.BasicAuth{Username: user, Password: pass}
fields = ["username", "password", "email"]
type={shown ? "password" : "text"}
- name: DB_PASSWORD⏎  valueFrom:⏎    secretKeyRef: {name: db, key: password}⏎- name: MODE⏎  value: fastest
kind: ConfigMap⏎data:⏎  mode: production
ALTER USER app WITH PASSWORD %s
http://localhost:3000/@vite/client
mailto:team1@shop.test
internal/auth/token.go:120:func parse(b64 string) {
grep -n "password=" src | sed 's/password=.*//'
for(e in{file:!0,password:!0,image:!0})b.key=t?n(4521):r.C0.ESC;
| password | string | What signs a person in |
"""


def test_ordinary_commands_code_and_configs_are_left_alone():
    for line in ORDINARY.strip().split("\n"):
        for frame in FRAMES.values():
            text = frame(line.replace("⏎", "\n"))
            assert mask(text) == text
    for value in (
        ["git", "push", "-u", "origin"],
        ["password", "username"],
        ["--token", "$TOKEN"],
        ["\tf(a,token=b2),", "c"],
    ):
        assert safe_value(value) == value


def test_next_to_nothing_is_masked_in_the_standard_library():
    modules = Path(sysconfig.get_path("stdlib")).glob("*.py")
    texts = [path.read_text(encoding="utf-8", errors="replace") for path in modules]

    assert len(texts) > 100
    assert len([span for text in texts for span in secret_spans(text)]) <= 3


def test_no_rule_has_a_possessive_or_atomic_group():
    """Python before 3.11.5 gets those wrong."""
    for path in Path(secrets.__file__).parent.glob("*.py"):
        assert not re.findall(r"(?<!\\)\)(?:[*+?]|\{[\d,{}]+\})\+|\(\?>", path.read_text(encoding="utf-8")), path.name


def test_a_secret_is_found_after_any_form_repeated_without_its_value():
    """A rule that read to the end from each repeat would take minutes."""
    starts = {form.partition("§")[0] for forms in FORMS.values() for form, _ in forms}
    for start in sorted(starts)[::6]:
        assert mask(f"{start * (20_000 // len(start))}\n\nAPI_KEY={SECRET}").endswith(MASK)
