import json
import random
import shlex
import string

import pytest

from apps.lib.secrets import MASK, mask

ALPHANUMERIC = string.ascii_letters + string.digits
ALPHABETS = [
    ALPHANUMERIC + "!@#$%^&*",
    ALPHANUMERIC + "!@#$%&*()-_=+[]{}<>:?",
    ALPHANUMERIC + string.punctuation,
    string.punctuation,
    string.ascii_letters,
    string.digits,
]
FORMS = ["DB_PASSWORD=§\n", "A=1\nAPI_KEY=§\nB=2", "export DB_PASSWORD=§", "A=1 SECRET_KEY=§ B=2 make"]


@pytest.mark.parametrize("written", [str, shlex.quote, json.dumps])
def test_no_random_password_stays_readable(written):
    chance = random.Random(1)
    readable = []
    for alphabet in ALPHABETS:
        for form in FORMS * 100:
            password = "".join(chance.choices(alphabet, k=16))
            result = mask(form.replace("§", written(password)))
            if any(password[start : start + 4] in result for start in range(13)):
                readable.append(result)

    assert readable == []


@pytest.mark.parametrize("form", [*FORMS, 'DB_PASSWORD="§"', "docker run -e CIRCLE_TOKEN=§ app", 'sh -c "API_KEY=§ x"'])
def test_a_value_that_reads_as_code_or_holds_a_template_is_masked_whole(form):
    for value in (
        "Summer[2024]",
        "my.secret.pw",
        "Xy7<ab>9",
        "a1{b2}c3",
        "Ab0%cd%ef",
        ".*Ab(cd",
        "!@#$%^&*",
        "a;Host=b",
    ):
        assert mask(form.replace("§", value)) == form.replace("§", MASK)


def test_a_value_that_is_all_reference_or_template_stays():
    references = ["$PW", "${USER}:${PW}", "$HOME/.keys/db", "$(cat db.txt)", '"$(pass show db)"', "{{ db_password }}"]
    others = ["%DB_PW%", "<your-password>", "${PW:?set it}", '"$PW";make', 'os.environ["DB_PW"]', "****", "/run/db"]
    for form in FORMS:
        for value in references + others:
            assert mask(form.replace("§", value)) == form.replace("§", value)


def test_code_with_an_upper_case_name_stays():
    for code in ("run(\n    API_KEY=keys.first(),\n)", "run(a, API_KEY=read(a))", 'url = "API_KEY=" + typed + "&"'):
        assert mask(code) == code
