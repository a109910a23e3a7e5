"""Made-up secrets in every form and frame, from a seed, so that no file holds anything like a live key."""

import base64
import json
import random
import string
from collections.abc import Iterator
from typing import NamedTuple

from apps.lib.secrets import MASK
from tests.support.secret_forms import FORMS

ALPHANUMERIC = string.ascii_letters + string.digits
WORDS = ["walrus", "lantern", "pickle", "meadow", "copper", "tundra", "violin", "biscuit", "harbour", "nettle"]


def _characters(chance, alphabet, length):
    return "".join(chance.choices(alphabet, k=length))


KINDS = {
    "django": lambda chance: _characters(chance, string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", 50),
    "punctuation": lambda chance: _characters(chance, ALPHANUMERIC + string.punctuation, chance.randint(14, 28)),
    "shell": lambda chance: _characters(chance, ALPHANUMERIC + "@%^+=_.:/-", chance.randint(14, 28)),
    "base64": lambda chance: base64.b64encode(chance.randbytes(chance.randint(16, 48))).decode(),
    "alphanumeric": lambda chance: _characters(chance, ALPHANUMERIC, chance.randint(20, 40)),
    "hex": lambda chance: chance.randbytes(chance.choice([16, 20, 32])).hex(),
    "human": lambda chance: f"{chance.choice(WORDS).title()}{chance.randint(1, 2030)}{chance.choice(['', '!', '@x'])}",
    "word": lambda chance: "".join(chance.sample(WORDS, 2)),
    "phrase": lambda chance: " ".join(chance.sample(WORDS, 4)),
}


def _each_line(margin):
    return lambda text: "\n".join(margin.format(n) + line for n, line in enumerate(text.split("\n"), start=98))


# How a tool shows a text.
FRAMES = {
    "as it is": str,
    "with Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "numbered by cat": _each_line("{:6}\t"),
    "numbered with arrows": _each_line("{:6}→"),
    "in a diff": _each_line("+"),
    "found by grep": _each_line("deploy/app.conf:{}:"),
    "in JSON": lambda text: json.dumps({"output": text, "code": 0}, ensure_ascii=False),
    "in JSON twice": lambda text: json.dumps([json.dumps({"output": text}, ensure_ascii=False)], ensure_ascii=False),
}


class Case(NamedTuple):
    group: str
    kind: str
    frame: str
    text: str
    expected: str

    def is_caught(self, masked: str) -> bool:
        """Whether not one character of the secret is left. More may be masked."""
        before, _, after = self.expected.partition(MASK)
        first, *others = masked.split(MASK)
        if not others:
            return False
        *between, last = others
        is_known = all(piece in before or piece in after for piece in between)
        return before.startswith(first) and after.endswith(last) and is_known


def cases(seed: int, rounds: int = 1) -> Iterator[Case]:
    """Each round has every form with every kind of secret that it can hold, in every frame."""
    chance = random.Random(seed)
    for group, forms in FORMS.items():
        for form, kinds in forms * rounds:
            for kind in kinds:
                for frame_name, frame in FRAMES.items():
                    secret = _fitted(KINDS[kind](chance), form)
                    yield Case(
                        group, kind, frame_name, frame(form.replace("§", secret)), frame(form.replace("§", MASK))
                    )


def _fitted(secret: str, form: str) -> str:
    """Without what would end the string that it is in."""
    before = form.partition("§")[0].rpartition("\n")[2]
    for quote in "\"'`":
        if before.count(quote) % 2:
            secret = secret.replace(quote, "Q").replace("\\", "B")
    return secret
