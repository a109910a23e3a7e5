"""`python -m tests.check_rates` prints the figures of docs/outcomes.md, for the sessions in `TRACEDESK_HOME`.

Neither measure takes its truth from `apps.lib.checks`. The first suits teams that test with Go.
"""

import os
import re
from collections import Counter

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup()

from apps.lib.checks import Result, runs_of, verdicts_of  # noqa: E402
from apps.outcomes.models import Check  # noqa: E402
from apps.sessions.models import Step, calls_that  # noqa: E402
from apps.stores.calls import Verb, command_of  # noqa: E402

EXIT_CODE_LINE = re.compile(r"\AExit code \d+\n?")


def printed_result(line, output):
    """Go's own words, looked for in the output of any command that has the word `test`."""
    if not re.search(r"\btest", line):
        return None
    if re.search(r"^(\[\S+\] )?\s*(--- FAIL|FAIL\b)", output, re.MULTILINE):
        return False
    if re.search(r"^(\[\S+\] )?(ok  \t|PASS$)", output, re.MULTILINE):
        return True
    return None


def is_one_plain_test_command(line):
    """Whether the exit code can only be that of a test run."""
    runs_tests = re.search(r"\b(go|run) test", line) and " -c " not in line  # With -c, Go only compiles them.
    return bool(runs_tests) and not re.search(r"[|;&\n]", line.replace("2>&1", ""))


def grade(verdict, truth):
    if verdict is None:
        return "unknown or not seen"
    return "right" if verdict == truth else f"wrongly {'passed' if verdict else 'failed'}"


def main():
    stored = dict(Check.objects.filter(kind="test").values_list("step", "passed"))
    by_print = Counter()
    by_exit_code = Counter()
    hidden_failures = 0
    calls = Step.objects.own().filter(calls_that(Verb.SHELL)).exclude(status__in=["denied", "cancelled"])
    for call in calls.select_related("body").iterator():
        line = command_of(call.name, call.body.content.arguments)
        output = call.body.output or ""
        truth = printed_result(line, output)
        if truth is not None:
            by_print[grade(stored.get(call.pk), truth)] += 1
            hidden_failures += call.status == "ok" and stored.get(call.pk) is False
        has_exit_code = call.status in ("ok", "failed") and "in background" not in output[:100]
        if has_exit_code and is_one_plain_test_command(line):
            piped = Result(EXIT_CODE_LINE.sub("", output), succeeded=True)
            verdict = verdicts_of(runs_of(f"{line} | cat"), piped).get("test")
            by_exit_code[grade(verdict, call.status == "ok")] += 1
    for name, grades in (("Against the printed result", by_print), ("Against a hidden exit code", by_exit_code)):
        print(f"{name}: {grades.total():,} runs")
        for label, count in grades.most_common():
            print(f"  {label}: {count:,} ({count / grades.total():.1%})")
    print(f"Failed runs whose call succeeded: {hidden_failures:,}")


if __name__ == "__main__":
    main()
