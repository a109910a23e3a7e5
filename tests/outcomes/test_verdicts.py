import subprocess
import sys

import pytest

from apps.lib.checks import Result, runs_of, verdicts_of
from tests.outcomes.work import FAILING, PASSING

GO_OK = "ok  \texample.com/shop/tax\t0.2s"
GO_FAIL = "--- FAIL: TestTotal (0.00s)\nFAIL\nFAIL\texample.com/shop/tax\t0.2s\nFAIL"
GO_ERROR = "# example.com/shop/tax\ntax/tax.go:4:2: undefined: rate"

# Each tool's closing lines when it passes, and when it fails.
ENDINGS = {
    "pytest": (PASSING, FAILING),
    "pytest -q": ("3 passed, 1 xfailed in 0.1s", "3 passed, 1 error in 0.1s"),
    "npx jest": (
        "Tests:       1 skipped, 4 passed, 5 total",
        "Test Suites: 1 failed, 1 total\nTests:  4 passed, 4 total",
    ),
    "npx vitest run": ("      Tests  4 passed (4)", "      Tests  1 failed | 3 passed (4)"),
    "npx mocha": ("  4 passing (9ms)", "  3 passing (9ms)\n  1 failing"),
    "npx playwright test": ("  4 passed (2.1s)", "  1 failed\n    a.spec.ts:3:1 › pays\n  3 passed (2.1s)"),
    "node --test": ("# pass 4\n# fail 0", "ℹ pass 3\nℹ fail 1"),
    "bun test": (" 4 pass\n 0 fail\nRan 4 tests across 1 file.", " 3 pass\n 1 fail\nRan 4 tests across 1 file."),
    "deno test": ("ok | 4 passed | 0 failed (9ms)", "FAILED | 3 passed | 1 failed (9ms)"),
    "go test ./...": (GO_OK, f"{GO_OK}\nFAIL"),
    "cargo test": ("test result: ok. 4 passed; 0 failed", "test result: FAILED. 3 passed; 1 failed"),
    "cargo nextest run": ("Summary [ 0.1s] 4 tests run: 4 passed", "Summary [ 0.1s] 4 tests run: 3 passed, 1 failed"),
    "mvn test": ("[INFO] BUILD SUCCESS", "[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 0"),
    "./gradlew test": ("BUILD SUCCESSFUL in 2s", "BUILD FAILED in 2s"),
    "rspec": ("4 examples, 0 failures", "0 examples, 0 failures, 1 error occurred outside of examples"),
    "rails test": ("4 runs, 9 assertions, 0 failures, 0 errors", "4 runs, 9 assertions, 0 failures, 1 errors"),
    "dotnet test": ("Passed!  - Failed:     0, Passed:     4", "Failed!  - Failed:     1, Passed:     3"),
    "turbo run test": ("web:test:  Tests  4 passed (4)", "web:test:  Tests  1 failed | 3 passed (4)"),
    "turbo build": (" Tasks:    3 successful, 3 total", " Tasks:    2 successful, 3 total\nFailed:    web#build"),
    "deno check a.ts": ("Check file:///a.ts", "Check file:///a.ts\nerror: Type checking failed."),
    "make test": (PASSING, f"{PASSING}\nmake: *** [Makefile:4: coverage] Error 2"),
    "npx eslint .": ("✖ 2 problems (0 errors, 2 warnings)", "✖ 2 problems (1 error, 1 warning)"),
    "npx biome check": ("Checked 9 files in 4ms.", "Checked 9 files in 4ms.\nFound 1 error."),
    "golangci-lint run": ("0 issues.", "1 issues:\n* errcheck: 1"),
    "gofmt -l .": ("", "tax/tax.go"),
    "cargo clippy": ("Finished `dev` profile [unoptimized] target(s) in 1s", "error: could not compile `shop`"),
    "rubocop": ("9 files inspected, no offenses detected", "9 files inspected, 2 offenses detected"),
    "npx tsc --noEmit": ("", "src/tax.ts(4,2): error TS2322: Type 'string' is not assignable to type 'number'."),
    "npm run typecheck": ("> shop@1.0.0 typecheck\n> tsc --noEmit", "> tsc\na.ts(4,2): error TS2322: No."),
    "pyright": ("0 errors, 1 warning, 0 informations", "2 errors, 0 warnings, 0 informations"),
    "go build ./...": ("(Bash completed with no output)", GO_ERROR),
    "npm run build": ("✓ built in 1.2s", "src/tax.ts:4:2 - error TS2322: Type 'string' is not a number."),
    "dotnet build": ("Build succeeded.", "Build FAILED."),
}


def verdicts(line, output, succeeded=True, **facts):
    return verdicts_of(runs_of(line), Result(output, succeeded, **facts))


@pytest.mark.parametrize("command", ENDINGS)
def test_what_a_tool_printed_decides_when_its_exit_code_is_hidden(command):
    passing, failing = ENDINGS[command]
    for hidden in (f"{command} 2>&1 | tail -20", f"{command} || true", f"{command}; echo done"):
        assert list(verdicts(hidden, passing).values()) == [True]
        assert list(verdicts(hidden, failing).values()) == [False]


@pytest.mark.parametrize("tool", ["unittest", "ruff check --isolated --no-cache"])
def test_a_real_tool_in_a_real_pipe_gets_the_verdict_of_its_own_exit_code(tool, tmp_path):
    line = f"{sys.executable} -m {tool} 2>&1 | tail -5"
    for value, passes in (("1", True), ("missing", False)):
        source = f"import unittest\n\n\nclass Test(unittest.TestCase):\n    def test(self):\n        assert {value}\n"
        (tmp_path / "test_it.py").write_text(source)
        ran = subprocess.run(["bash", "-c", line], cwd=tmp_path, capture_output=True, text=True, check=True)
        assert list(verdicts(line, ran.stdout).values()) == [passes]


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("pytest | head -2", "collected 9 items\ntests/test_tax.py ...."),
        ("go test ./... | head -2", f"{GO_OK}\n{GO_OK}"),
        ("go test ./... | grep ^ok", GO_OK),
        ("go test ./... | grep -v FAIL", GO_OK),
        ("go test ./... | tee log", f"Output too large (91KB). Preview (first 2KB):\n{GO_OK}"),
        ("cargo test | cat", "test result: ok. 4 passed\n... [210 lines truncated] ..."),
        ("make test | head -1", PASSING),
        ("pytest | grep FAILED", ""),
        ("pytest > log 2>&1; wc -l log", "40 log"),
        ("pytest | tail -1 && echo OK", "Something else\nOK"),
        ("go build ./... > /dev/null 2>&1 || true", ""),
        ("pytest &", ""),
        ("npm run lint | tail", "> shop@1.0.0 lint\n> ./lint"),
        ("npm run typecheck | head -2", "> shop@1.0.0 typecheck\n> tsc"),
        ("true || pytest", ""),
        ("if pytest; then date; fi", ""),
    ],
)
def test_cut_or_unclear_output_is_unknown(line, output):
    assert list(verdicts(line, output).values()) == [None]


def test_a_failure_counts_even_where_the_output_is_cut():
    assert verdicts("go test ./... | head -1", "--- FAIL: TestTotal (0.00s)") == {"test": False}


def test_a_filter_that_would_keep_a_failure_hides_nothing():
    assert verdicts("go test ./... | grep -E '^(ok|FAIL)'", GO_OK) == {"test": True}
    assert verdicts("cargo test | grep 'test result'", "test result: ok. 4 passed") == {"test": True}
    assert verdicts("go test ./... | head -5", GO_OK) == {"test": True}


def test_a_run_that_did_not_end_has_not_passed():
    assert verdicts("timeout 60 pytest", "Exit code 124\n....", False) == {"test": None}
    assert verdicts("go test ./...", GO_OK, None, has_ended=False) == {"test": None}
    assert verdicts("go test ./...", f"Command timed out after 2m\n{GO_OK}", False) == {"test": None}


def test_the_exit_code_decides_where_it_is_the_checks_own():
    assert verdicts("cd api && npm test", "") == {"test": True}
    assert verdicts("cd api && npm test", "", False) == {"test": False}
    assert verdicts("pytest --cov", PASSING, False) == {"test": False}
    assert verdicts("set -o pipefail; npm test | tail -1", "", False) == {"test": False}
    assert verdicts("set -e\nnpm test\ndate", "") == {"test": True}
    assert verdicts("(npm run lint && npm test) | tail -1", "") == {"lint": None, "test": None}
    assert verdicts("npm test", "", None) == {"test": None}


def test_another_commands_failure_is_not_the_checks():
    assert verdicts("pytest && git push", f"{PASSING}\nfatal: no upstream", False) == {"test": True}
    assert verdicts("git pull && npm test", "fatal: no upstream", False) == {"test": None}
    assert verdicts("cd nope && npm test", "bash: cd: nope: No such file or directory", False) == {"test": None}


def test_a_check_after_a_failed_one_never_ran_and_one_before_it_passed():
    line = "go build ./... && go test ./... 2>&1 | tail"
    assert verdicts(line, GO_ERROR, False) == {"build": False}
    assert verdicts(line, GO_FAIL) == {"build": True, "test": False}
    assert verdicts("ruff check && pytest", "All checks passed!\nBoom", False) == {"lint": True, "test": False}


def test_an_echo_tells_the_exit_code_that_it_was_given():
    assert verdicts('npm test > log; echo "exit: $?"', "exit: 0") == {"test": True}
    assert verdicts('npm test > log; echo "exit: $?"', "exit: 1") == {"test": False}
    assert verdicts('npm test | tail; echo "exit: $?"', "exit: 0") == {"test": None}
    assert verdicts("npm test && echo good || echo bad", "good") == {"test": True}
    assert verdicts("npm test || echo bad", "bad") == {"test": False}
    assert verdicts("go build ./... | head; echo --; ls", "--\ngo.mod") == {"build": True}


def test_tests_that_pass_may_log_errors():
    assert verdicts("go test -v ./... | tail", f"error: no such user\n{GO_OK}") == {"test": True}
    assert verdicts("pytest -s", f"FAIL: no such user\n{PASSING}") == {"test": True}


def test_huge_lines_and_deep_nesting_are_read_within_bounds():
    noise = "\n".join(character * 50_000 for character in "1 .:[=a")
    assert verdicts("pytest | cat", f"{noise}\n{FAILING}") == {"test": False}
    assert verdicts("pytest; " + "( " * 3000 + "ls" + " )" * 3000, FAILING) == {"test": False}
