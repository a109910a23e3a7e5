"""Seeded damage to files, byte by byte or value by value."""

import json
import os
from contextlib import suppress

ROUNDS = int(os.environ.get("TRACEDESK_FUZZ_ROUNDS", "1"))
"""Multiplies the work of every fuzzing test, for a longer search than the suite's."""

AWKWARD_BYTES = [b"\0", b"\xff", b"\n", b"\r", b'"', b"\\", b"{", b"[", b"]", b"---\n", b"\\ud800", b"9" * 30, b"-"]
NUMBERS = [0, -1, 2**31, 10**13, 2**50, 2**63, -(2**63) - 1, 10**30, 10**400, 1e308, 0.5, float("nan"), float("inf")]
TIMES = ["0001-01-01T00:00:00+23:59", "1970-01-01T00:00:00.001Z", "2999-12-31T23:59:59Z", "9998-12-31T23:59:59Z"]
TEXTS = ["", " ", "\0", "a\0b", "\ud800", "*", "..", "../x", "a/b#c?d", "\n", "\x1b[31m", "%s{0}", "²", "İß", "-1"]
LONG = "".join(f"{number * 7919 % 10007:x}" for number in range(3000))  # Too long for an index, even compressed.
SHAPES = [None, True, [], [None], [[]], [{}], {}, {"type": []}, {"\0": "\0"}]
ODD_VALUES = [*SHAPES, [[{}]], {"text": {}}, {"": []}, -1, 1.5, 1e300, 10**30, "", "12", "\0", "\ud800"]


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def damaged_bytes(data, rng):
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        piece = rng.choice([b"", rng.randbytes(1), data[other : other + 80], *AWKWARD_BYTES])
        data = data[:at] + piece + data[at + rng.choice([0, 0, 1, 1, 20, len(data)]) :]
    return data


def damaged_values(data, rng):
    """Every value under a few keys is changed alike, so that ids which must match still do."""
    documents = _documents_in(data)
    if not documents:
        return damaged_bytes(data, rng)
    changes = {}

    def visit(value, key):
        if key not in changes:
            changes[key] = _change_for(value, rng) if key and rng.random() < 0.08 else None
        if changes[key]:
            return changes[key](value)
        if isinstance(value, dict):
            return {name: visit(item, name) for name, item in value.items()}
        return [visit(item, f"{key}[]") for item in value] if isinstance(value, list) else value

    return _as_lines(visit(document, "") for document in documents)


def with_odd_values(data, rng):
    """A few values, each by itself, become something of another type. What is not JSON stays as it is."""

    def visit(value):
        if rng.random() < 0.03:
            return rng.choice(ODD_VALUES)
        if isinstance(value, dict):
            return {name: visit(item) for name, item in value.items()}
        return [visit(item) for item in value] if isinstance(value, list) else value

    return _as_lines(map(visit, _documents_in(data))) or data


def _documents_in(data):
    with suppress(ValueError):
        return [json.loads(data)]
    documents = []
    for line in data.splitlines():
        if line.rstrip().endswith(b"}"):
            with suppress(ValueError):
                documents.append(json.loads(line))
    return documents


def _as_lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents).encode()


def _change_for(value, rng):
    if isinstance(value, str) and value[:3] == "202":
        new = rng.choice(TIMES)
    elif isinstance(value, str) and rng.random() < 0.7:
        ending = rng.choice([*TEXTS, "\0", LONG])
        return lambda old: f"{old}{ending}"
    elif isinstance(value, int | float) and rng.random() < 0.8:
        new = rng.choice(NUMBERS)
    else:
        new = rng.choice([*NUMBERS, *TEXTS, *SHAPES, nested(190)])
    return lambda old: new


def damage(data, rng):
    return (damaged_bytes if rng.random() < 0.3 else damaged_values)(data, rng)
