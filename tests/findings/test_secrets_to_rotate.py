import pytest

from apps.findings.models import Occurrence
from apps.lib.secrets import mask
from apps.lib.secrets.leaks import Leak, leaks_in
from tests.findings.sighted import examine, sighted
from tests.formats.claude_code.writer import Transcript
from tests.outcomes.work import run

pytestmark = pytest.mark.django_db

TOKEN = "ghp_" + "Zq8Lw3Rt7Yv1" * 3
OTHER_TOKEN = "ghp_" + "Hn5Kd2Xb9Pc4" * 3
PASSWORD = "v7Qm2" + "xLp9Rk4Tz"


def test_a_secret_is_listed_by_kind_and_place_and_never_by_value(store):
    story = Transcript(store).prompt(f"use {TOKEN} for now")
    run(story, "env", f"GH_TOKEN={OTHER_TOKEN}\nDB_PASSWORD={PASSWORD}\n")
    run(story, "printenv SMTP_PASSWORD", PASSWORD)
    examine(store)

    assert sighted("secret", "title", "detail") == [
        ("A GitHub token reached a transcript in shop", "In the prompt"),
        ("A GitHub token reached a transcript in shop", "GH_TOKEN, in Bash: env"),
        ("The value of `DB_PASSWORD` reached a transcript in shop", "DB_PASSWORD, in Bash: env"),
        ("The value of `SMTP_PASSWORD` reached a transcript in shop", "SMTP_PASSWORD, in Bash: printenv SMTP_PASSWORD"),
    ]
    first, second, *_ = sighted("secret", "finding")
    assert first == second, "Two values must give one fingerprint, or it could test a guess."
    stored = str(list(Occurrence.objects.values()))
    assert not any(secret[4:12] in stored for secret in (TOKEN, OTHER_TOKEN, PASSWORD))


def test_placeholders_examples_and_fixtures_are_noise(store):
    story = Transcript(store).prompt("Why does the page say [masked]?")
    story.call("Read", {"file_path": "/home/dev/shop/tests/test_auth.py"}, f'TOKEN = "{TOKEN}"')
    story.call("Read", {"file_path": "/home/dev/shop/README.md"}, f"DB_PASSWORD={PASSWORD}")
    run(story, "grep -rn ghp_ .", f"auth/auth_test.go:12: token := {TOKEN}")
    run(story, "git diff", f"+++ b/.env.example\n+DB_PASSWORD={PASSWORD}")
    run(story, "env", "AWS_ACCESS_KEY_ID=AKIA" + "IOSFODNN7EXAMPLE\nAPI_KEY=test-key-1\nDB_PASSWORD=postgres")
    run(story, f"psql postgres://app:{PASSWORD}@localhost/shop")
    story.reply(f"For instance DB_PASSWORD={PASSWORD}")
    examine(store)
    assert sighted("secret", "title", "detail") == []


@pytest.mark.parametrize(
    ("text", "leaks"),
    [
        (f"STRIPE_SECRET_KEY={PASSWORD}", {Leak("", "STRIPE_SECRET_KEY")}),
        (f"postgres://app:{PASSWORD}@db.shop.io/shop", {Leak("password in a URL", "")}),
        (f"use {TOKEN} for now", {Leak("", "")}),
        (f'login(user="ana", password="{PASSWORD}")', set()),
    ],
)
def test_without_the_raw_record_the_text_around_a_mask_tells(text, leaks):
    assert leaks_in(mask(text), [], "") == leaks
