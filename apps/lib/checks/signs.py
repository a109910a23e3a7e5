"""The lines in which tools give their result. Each pattern matches from the start of a short, stripped line."""

import sys
from enum import Enum, auto
from typing import NamedTuple

from apps.lib.checks.kinds import CheckKind


class Says(Enum):
    FAILED = auto()  # Whatever the exit code.
    FAILED_OR_LOGGED = auto()  # A failure, unless the run's summary has none.
    TROUBLE = auto()  # A fault, unless the exit code says otherwise. One that any program may print can be a log.
    STOPPED = auto()  # Not everything ran, so the passes beside it prove nothing.
    PASSED = auto()  # The summary of a whole run.
    PART_PASSED = auto()  # Such as one package. It speaks for the run only if no failure can have been cut off.
    LONE_PASS = auto()  # A `PART_PASSED` without the lines above it that it needs. It counts only in a whole output.


class Sign(NamedTuple):
    kinds: tuple[CheckKind, ...]  # The checks that may print it.
    says: Says
    pattern: str
    lines_above: int = 0  # How far above this pass the tool prints a failure, with no word of it below.


TEST = (CheckKind.TEST,)
LINT = (CheckKind.LINT,)
TYPES = (CheckKind.TYPES,)
BUILD = (CheckKind.BUILD,)
LINT_OR_TYPES = (CheckKind.LINT, CheckKind.TYPES)
STATIC = (CheckKind.LINT, CheckKind.TYPES, CheckKind.BUILD)
ANY = tuple(CheckKind)
SOME = r"[1-9]\d*"
ANYWHERE = sys.maxsize


def _signs(kinds: tuple[CheckKind, ...], says: Says, *patterns: str, lines_above: int = 0) -> Sign:
    return Sign(kinds, says, "|".join(patterns), lines_above)


# The first that matches counts, so a summary of passes need not rule out the failures above it.
SIGNS = [
    _signs(TEST, Says.FAILED_OR_LOGGED, r"FAIL: \S+ [^(]"),
    _signs(
        TEST,
        Says.FAILED,
        # Go and gotestsum. Jest, Vitest, nextest and unittest also start a line with FAIL.
        r"(?:--- |=== )?FAIL(?::|\s|$)|panic: test timed out",
        rf'\{{"Time":"[^"]*","Action":"fail"|DONE \d+ tests?, (?:\d+ skipped, )?{SOME} (?:failure|error)',
        # pytest and unittest.
        rf"(?:=+ )?(?:\d+ \w+, ){{0,8}}{SOME} (?:failed|errors?)(?:, \d+ [a-z ]+){{0,8}} in \d",
        r"(?:FAILED|ERROR) \S+\.py(?:::| |$)|\S+::\S+ FAILED",
        r"FAILED \((?:failures|errors|unexpected)|=+ (?:FAILURES|ERRORS) =",
        # Jest, Vitest, Mocha, Playwright, AVA, Jasmine, Bun, Node and Deno.
        rf"(?:Tests|Test Suites|Test Files):? +{SOME} failed|{SOME} (?:failing|fail|failed|tests? failed)$",
        rf"\(fail\) |[#ℹ] fail {SOME}|not ok \d+ (?!.*# TODO)|FAILED \| \d+ passed|error: Test failed",
        rf"Errors +{SOME} errors?$|# Unhandled error between tests|{SOME} errors? w(?:as|ere) not a part of any test",
        # Too little coverage.
        r"Jest: .*threshold .*not met|ERROR: Coverage for .* does not meet|SimpleCov failed|ERROR: Coverage failure",
        # Cargo and nextest.
        r"test result: FAILED|test \S+ \.\.\. FAILED|error: test (?:run )?failed",
        rf"Summary \[.* {SOME} (?:failed|timed out|exec failed)",
        # Maven and Gradle.
        rf"(?:\[\w+\] )?Tests run: \d+, +Failures: (?:{SOME}|0, Errors: {SOME})",
        rf"\d+ tests? completed, {SOME} failed|\[ERROR\] .*There (?:are|were) test failures",
        # RSpec, Minitest, ExUnit and PHPUnit.
        rf"\d+ (?:examples?|specs?|tests?), (?:{SOME} failure|0 failures, .*errors? occurred)",
        rf"\d+ (?:runs|tests), \d+ assertions, (?:{SOME} failures|0 failures, {SOME} errors)|FAILURES!|ERRORS!",
        # .NET and CTest.
        rf"Failed! +- Failed:|Test Run Failed|Test summary: total: \d+[,;] failed: {SOME}|Test run summary: Failed",
        rf"\d+% tests passed, {SOME} tests? failed|Test Run Aborted|The active test run was aborted",
    ),
    _signs(
        TEST,
        Says.STOPPED,
        r"!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit)|\S+:\d+: KeyboardInterrupt|Test Run Canceled",
        rf"[#ℹ] cancelled {SOME}|Summary \[.*\] \d+/\d+ tests? run",
        # Playwright. The last is from its list of the tests that did not pass.
        rf"{SOME} (?:interrupted|did not run)$|Timed out waiting \S+ for the|(?:\[[^\]]+\] › )?\S+:\d+:\d+ › ",
    ),
    _signs(
        TEST,
        Says.PASSED,
        r"(?:=+ )?\d+ passed(?:, \d+ [a-z ]+){0,8} in \d|OK(?: \((?:skipped|expected failures|\d+ tests?,).*)?$",
        r"DONE \d+ tests?\b|Test (?:Files|Suites):? +(?:\d+ \w+, )?\d+ passed|0 fail$|[#ℹ] fail 0|ok \| \d+ passed",
        r"Summary \[.* \d+ passed|\d+ (?:examples?|specs?|tests?), 0 failures|100% tests passed",
        r"\d+ (?:runs|tests), \d+ assertions, 0 failures|Test summary: total: \d+|Test run summary: Passed",
    ),
    _signs(
        TEST,
        Says.PART_PASSED,
        r"ok\s+\S+\s+(?:\d+\.\d+s|\(cached\))|\?\s+\S+\s+\[no test files\]|PASS$|--- PASS: ",
        r"test result: ok\.|\d+ passing \(\d|\d+ tests? passed$",
        r"> Task \S*:(?:test|\w+UnitTest|(?:integration|functional)Test)(?: UP-TO-DATE| FROM-CACHE)?$",
    ),
    _signs(TEST, Says.PART_PASSED, r"\d+ passed \(\d", lines_above=2),
    _signs(
        TEST,
        Says.PART_PASSED,
        r"Tests:? +(?:\d+ \w+, ){0,3}\d+ passed",  # Jest and Vitest leave out the tests of a file that did not load.
        r"(?:\[\w+\] )?Tests run: \d+, +Failures: 0|Passed! +- Failed: +0|Test Run Successful",
        lines_above=ANYWHERE,
    ),
    _signs(
        TYPES,
        Says.FAILED,
        # mypy, Pyright, TypeScript, ty, Deno and Sorbet.
        rf"Found \d+ errors? in \d+ files? \(|\S+\.pyi?:\d+(?::\d+)?(?::| -) error: |{SOME} errors?, \d+ warnings?, \d",
        rf"error: Type checking failed|svelte-check found {SOME} error|Errors: {SOME}$",
    ),
    _signs(
        TYPES,
        Says.PASSED,
        r"Success: no issues found|0 errors, \d+ warnings?, \d|svelte-check found 0 errors|No errors! Great job",
    ),
    _signs(TYPES, Says.PART_PASSED, r"Check file:///"),
    _signs(
        LINT,
        Says.FAILED,
        rf"{SOME} issues?:$|✖ \d+ problems? \({SOME} error|ESLint found too many|Found \d+ warnings? and {SOME} error",
        r"[Ww]ould reformat|\d+ files? would be reformatted|\[warn\] Code style issues found|Diff in \S+",
        rf"\d+ files? inspected, (?P<offenses>{SOME}) offenses? detected(?!, (?P=offenses) offenses? corrected)",
        r"[^.]+\.{4,}Failed$|× Some errors were emitted",
    ),
    _signs(
        LINT,
        Says.PASSED,
        r"0 issues\.$|Found \d+ errors? \(\d+ fixed, 0 remaining\)|\d+ files? inspected, (?:no|\d+) offenses?",
        r"✖ \d+ problems? \(0 errors|✔ No ESLint warnings|Found \d+ warnings? and 0 errors",
        r"All matched files use Prettier|\d+ files? (?:already formatted|would be left unchanged)",
        r"Your code has been rated at 10\.00/10",
    ),
    _signs(LINT, Says.PART_PASSED, r"Checked \d+ files?\b", lines_above=1),
    _signs(LINT, Says.PART_PASSED, r"[^.]+\.{4,}Passed$", lines_above=ANYWHERE),
    _signs(
        LINT,
        Says.TROUBLE,
        r"\S+\.go:\d+(?::\d+)?: .* \(\w+\)$|vet: |# \[\S+\]$|\S+\.py:\d+:\d+: [A-Z]+\d+|In \S+ line \d+:$",
        rf"\d+:\d+ +error |(?:error: )?Found \d+ (?:problems?|not formatted)|Found {SOME} errors?(?:\.$| \()",
    ),
    _signs(LINT_OR_TYPES, Says.PASSED, r"All checks passed!"),
    _signs(
        BUILD,
        Says.FAILED,
        rf"error during build:|Failed to compile|webpack .*compiled with \d+ error|{SOME} Error\(s\)$",
        r"> Build (?:error occurred|failed because)|Error occurred prerendering page|(?:> )?Export encountered ",
        r"(?:⨯ )?(?:Next\.js build|Static) worker exited with code: [1-9]",
    ),
    _signs(
        BUILD,
        Says.PASSED,
        r"✓ built in \d|webpack .*compiled successfully|Successfully built |Build complete!|Build succeeded",
        r"0 Error\(s\)$",
    ),
    _signs(BUILD, Says.PART_PASSED, r"(?:✓ )?Compiled successfully"),
    _signs(STATIC, Says.PART_PASSED, r"Finished .*target\(s\) in "),
    _signs((CheckKind.TYPES, CheckKind.BUILD), Says.TROUBLE, rf"Found {SOME} (?:errors?|diagnostics?)\b"),
    # The count of Bun's and javac's errors, and a .NET project that did not compile while others were tested.
    _signs((CheckKind.TEST, CheckKind.BUILD), Says.TROUBLE, rf"{SOME} errors?$|.*: error (?:CS|FS|BC|MSB|NU)\d+: "),
    _signs(ANY, Says.FAILED, r"(?:\[\w+\] )?BUILD FAIL(?:ED|URE)|Build (?:FAILED|failed with)|\S+: FAIL code \d"),
    _signs(ANY, Says.PASSED, r"(?:\[INFO\] )?BUILD SUCCESS|congratulations :\)|NX +Successfully ran target"),
    _signs(ANY, Says.PART_PASSED, r"Tasks: +(?P<tasks>\d+) successful, (?P=tasks) total"),
    _signs(ANY, Says.FAILED, r"Tasks: +\d+ successful, \d+ total|NX +Running targets? .* failed"),
    _signs(
        ANY,
        Says.TROUBLE,
        # A compiler's error, or a tool that did not start.
        r"\S+\.go:\d+:\d+: |\S+ ?(?:: ?| - )(?:fatal )?error(?: [A-Z]+\d+)?: |error(?:\[E\d+\]| TS\d+): |TS\d+ \[ERROR",
        r"error: could not compile|\[ERROR\] COMPILATION ERROR|panic: |Traceback \(most recent call last\)",
        r".*(?:command not found|: No module named )|(?:npm (?:ERR!|error) )?Missing script|level=error ",
    ),
]

# How a runner says that a task failed. The group, where there is one, has the task's name.
TASK_FAILURES = [
    r"\[([^\]]+)\] ERROR task failed",
    r"g?make(?:\[\d+\])?: \*\*\* (?:\[(?:[^\]]*: )?([^\] ]+)\] Error|No rule)",
    r"> Task \S*:(\w+) FAILED",
    r"error: [Rr]ecipe `([^`]+)` failed",
    r'error: script "([^"]+)" exited',
    r'task: Failed to run task "([^"]+)"',
    r"npm (?:ERR!|error) (?:Lifecycle script `([^`]+)` failed|code ELIFECYCLE|Test failed)",
    r"ELIFECYCLE\s|ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|error Command failed with exit code|rake aborted!",
    r"ERROR +run failed: command|Failed: +\S+#([\w:-]+)|mise ERROR ",
]
TASK_SUCCESS = r"\[([^\]]+)\] Finished in \d"
