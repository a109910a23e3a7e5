"""Files are edited at random, the edits are recorded as each kind of store does, and git applies the net diffs."""

import difflib
import random
import re
import subprocess
from itertools import count

import pytest

from apps.lib.composing.runs import runs_of
from apps.stores.calls import edits_of
from apps.stores.file_operations import operations_of, sections_of

FILES = 150
COMMON_LINES = ["}\n", "\n", "    return nil\n"]


class EditedAtRandom:
    def __init__(self, seed, *, is_new):
        self.chance = random.Random(seed)
        self._numbers = count()
        self.states = [[]] if is_new else [self._lines(60)]
        self.operations = []
        if is_new:
            lines = self._lines(30)
            self._record(lines, {"path": "f", "content": "".join(lines)})

    def edit(self, style):
        now = self.states[-1]
        if style == "numbered" and len(self.states) > 2 and self.states[-2] != now and self.chance.random() < 0.2:
            self._record(self.states[-2], {}, numbered(now, self.states[-2]))
            return
        start = self.chance.randrange(len(now))
        end = min(len(now), start + self.chance.randrange(4))
        put = self._lines(self.chance.randrange(4))
        after = now[:start] + put + now[end:]
        lead = now[max(0, start - 2) : start]
        trail = now[end : end + 2]
        old = "".join(lead + now[start:end] + trail)
        if after == now or len(re.findall(f"(?={re.escape(old)})", "".join(now))) != 1:
            return
        if style == "numbered":
            self._record(after, {}, numbered(now, after))
        elif style == "replacement":
            self._record(after, {"path": "f", "old": old, "new": "".join(lead + put + trail)})
        else:
            signed = [(" ", lead), ("-", now[start:end]), ("+", put), (" ", trail)]
            body = "".join(sign + line for sign, lines in signed for line in lines)
            self._record(after, f"*** Begin Patch\n*** Update File: f\n@@\n{body}*** End Patch\n")

    def _record(self, after, arguments, diff=""):
        [section] = sections_of(arguments) or [None]
        diff = diff or edits_of(arguments)[0].diff
        self.operations.append(operations_of(diff, arguments, section, creates=True, respell=str))
        self.states.append(after)

    def _lines(self, length):
        return [self._line() for _ in range(length)]

    def _line(self):
        if self.chance.random() < 0.25:
            return self.chance.choice(COMMON_LINES)
        return f"statement({next(self._numbers)});\n"


def numbered(before, after):
    return "".join(list(difflib.unified_diff(before, after))[2:]).removesuffix("\n")


def edited(seed, styles, *, is_new):
    file = EditedAtRandom(seed, is_new=is_new)
    for _ in range(file.chance.randrange(2, 14)):
        file.edit(file.chance.choice(styles))
    return file


@pytest.mark.parametrize(
    ("styles", "is_new"), [(["numbered"], False), (["numbered", "replacement", "patch"], True)], ids=["old", "new"]
)
def test_git_makes_the_last_state_from_the_first_and_the_net_diff(tmp_path, styles, is_new):
    files = {f"file{seed}": edited(seed, styles, is_new=is_new) for seed in range(FILES)}
    patch = ""
    for name, file in files.items():
        (tmp_path / name).write_text("".join(file.states[0]))
        [run] = runs_of(file.operations)
        if run.net.diff:
            patch += f"--- a/{name}\n+++ b/{name}\n{run.net.diff}\n"

    command = ["git", "apply", "--verbose", "--unidiff-zero", "--whitespace=nowarn"]
    applied = subprocess.run(command, input=patch, cwd=tmp_path, text=True, capture_output=True, check=True)

    assert "offset" not in applied.stderr
    for name, file in files.items():
        assert (tmp_path / name).read_text() == "".join(file.states[-1]), name


@pytest.mark.parametrize("styles", [["replacement"], ["patch"], ["numbered", "replacement", "patch"]], ids="+".join)
def test_without_numbers_each_run_has_just_the_lines_that_came_and_went(styles):
    composed = 0
    for seed in range(FILES):
        file = edited(seed, styles, is_new=False)
        for run in runs_of(file.operations):
            before = file.states[run.first]
            after = file.states[run.first + run.count]
            lines = [f"{line}\n" for line in run.net.diff.split("\n")]
            added = {line[1:] for line in lines if line.startswith("+statement")}
            removed = {line[1:] for line in lines if line.startswith("-statement")}
            assert added - removed == set(after) - set(before) - set(COMMON_LINES), seed
            assert removed - added == set(before) - set(after) - set(COMMON_LINES), seed
            assert removed <= set(before), seed
            assert added <= set(after), seed
            composed += run.count - 1
    assert composed > FILES


def test_a_change_by_hand_to_a_line_that_both_edits_show_always_parts_them():
    for seed in range(FILES):
        chance = random.Random(seed)
        lines = [f"line {number}\n" for number in range(40)]
        place = chance.randrange(5, 35)
        first = [*lines[:place], "first\n", *lines[place + 1 :]]
        by_hand = [*["header\n"] * chance.randrange(2), *first[:place], "by hand\n", *first[place + 1 :]]
        second = [line.replace("by hand", "second") for line in by_hand]
        diffs = [numbered(lines, first), numbered(by_hand, second)]

        runs = runs_of(operations_of(diff, {}, None, creates=False, respell=str) for diff in diffs)

        assert [run.net.diff for run in runs] == diffs
