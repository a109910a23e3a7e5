import pytest

from apps.lib.checks import Result, runs_of, verdicts_of

DOTNET = "Passed!  - Failed:     0, Passed:     4, Skipped:     0, Total:     4"
JEST = "Test Suites: 4 passed, 4 total\nTests:       20 passed, 20 total"
NEXT = "✓ Compiled successfully"
HOOKS = "ruff.........Passed\nmypy.........Passed"
WARNINGS = "✖ 3 problems (0 errors, 3 warnings)"
GO_OK = "ok  \texample.com/shop/tax\t0.2s"

FAILED = [
    ("ruff check .; ruff format --check .", "Found 1 error.\n12 files already formatted"),
    ("ruff format --check .; ruff check . | tail -9", "12 files already formatted\nFound 3 errors."),
    ("go vet ./...; golangci-lint run", "tax/tax.go:4:2: unreachable code\n0 issues."),
    ("make lint | tail", "Found 1 error.\n12 files already formatted"),
    ("npm run build | tail", f"{NEXT}\n> Build error occurred"),
    ("npm run build | tail", f'{NEXT}\nError occurred prerendering page "/cart".'),
    ("dotnet test | tail", f"/a/B.cs(3,1): error CS1002: ; expected [/a/B.csproj]\n{DOTNET}"),
    ("dotnet test | tail", f"{DOTNET}\nTest Run Aborted."),
    ("dotnet build | tail -4", "0 Warning(s)\n2 Error(s)\n\nTime Elapsed 00:00:02.1"),
    ("bun test | tail -4", "10 pass\n0 fail\n1 error\nRan 10 tests across 2 files."),
    ("cargo nextest run | tail -1", "Summary [ 62.0s] 40 tests run: 39 passed, 1 timed out, 0 skipped"),
    ("turbo run test | grep Tasks", "Tasks:    3 successful, 5 total"),
    ("npx jest --coverage | tail", f'Jest: "global" coverage threshold for lines (90%) not met: 80%\n{JEST}'),
    ("rspec | tail", "10 examples, 0 failures\nSimpleCov failed with exit 2 due to a coverage related error"),
    ("npx eslint . --max-warnings 0 | tail -3", WARNINGS),
    ("npm run lint | tail", f"> eslint . --max-warnings=2\n{WARNINGS}"),
    ("mvn -q test | tail -3", "[ERROR] Failed to execute goal surefire:test on project a: There are test failures."),
    ("rubocop -a | tail -2", "10 files inspected, 5 offenses detected, 2 offenses corrected"),
    ("./run_tests.sh | tail", "FAIL: signing in works"),
    ("docker compose exec web sh -c 'cd /app && pytest -q' | tail -1", "1 failed, 3 passed in 0.1s"),
    ("docker compose up --exit-code-from test test | tail", "test-1  | 1 failed, 3 passed in 0.1s"),
]
UNKNOWN = [
    ("pytest -q | tail -3", "!!!!!! KeyboardInterrupt !!!!!!\n12 passed in 30.10s"),
    ("npx playwright test | tail -20", "1 interrupted\n4 did not run\n5 passed (60.0s)"),
    ("node --test | tail", "ℹ pass 3\nℹ fail 0\nℹ cancelled 1"),
    ("dotnet test | tail -1", DOTNET),
    ("npx playwright test | tail -1", "9 passed (12.0s)"),
    ("npx playwright test | tail -3", "[chromium] › a.spec.ts:3:1 › pays\n1 skipped\n9 passed (12.0s)"),
    ("pre-commit run -a | tail -2", HOOKS),
    ("deno lint | tail -1", "Checked 12 files"),
    ("npx jest | tail -4", "Tests:       20 passed, 20 total\nSnapshots: 0 total\nTime: 2 s\nRan all test suites."),
    ("npx jest | grep ^Tests:", "Tests:       20 passed, 20 total"),
    ("npx vitest run | tail -4", "Tests  20 passed (20)\nStart at  10:00:00\nDuration  1.2s"),
    ("cargo test -q | head -5", "running 3 tests\n...\ntest result: ok. 3 passed; 0 failed"),
    ("for d in a b; do pytest -q $d | head -2; done", "....\n4 passed in 0.1s\n..F.\n.F.."),
    ("for d in a b; do pytest -q $d; done | tail -1", "4 passed in 0.1s"),
    ("pytest a | tail -1; pytest b | tail -1", "4 passed in 0.1s\nSegmentation fault"),
    ("timeout 20 npx tsc --noEmit | head -20", ""),
    ("timeout 20 go test ./... | tail", GO_OK),
    ("npx eslint -f json -o report.json . | tail", ""),
]
PASSED = [
    ("ruff check .; ruff format --check .", "All checks passed!\n12 files already formatted"),
    ("dotnet test | tail", DOTNET),
    ("dotnet build | tail -4", "0 Warning(s)\n0 Error(s)\n\nTime Elapsed 00:00:02.1"),
    ("pre-commit run -a | tail", HOOKS),
    ("npx jest | tail -2", JEST),
    ("npx playwright test | tail -3", "✓  9 [chromium] › a.spec.ts:3:1 › pays (1s)\n\n9 passed (12.0s)"),
    ("npx eslint . --max-warnings 3 | tail -3", WARNINGS),
    ("rubocop -a | tail -2", "10 files inspected, 5 offenses detected, 5 offenses corrected"),
    ("pytest -q -s | tail -3", "FAIL: simulated outage, retrying\nERROR app.py:12 refused\n4 passed in 0.1s"),
    ("for d in a b; do pytest -q $d | tail -1; done", "4 passed in 0.1s\n2 passed in 0.1s"),
    ("go build -o shop . | head -2", ""),
]


def verdicts(line, output, succeeded=True):
    return verdicts_of(runs_of(line), Result(output, succeeded))


@pytest.mark.parametrize(("line", "output"), FAILED)
def test_a_printed_failure_outweighs_the_passes_beside_it(line, output):
    assert list(verdicts(line, output).values()) == [False]


@pytest.mark.parametrize(("line", "output"), UNKNOWN)
def test_passes_prove_nothing_if_the_run_was_stopped_or_a_failure_can_have_been_cut_off(line, output):
    assert list(verdicts(line, output).values()) == [None]


@pytest.mark.parametrize(("line", "output"), PASSED)
def test_the_same_tools_pass_where_nothing_can_be_hidden(line, output):
    assert list(verdicts(line, output).values()) == [True]


def test_each_tool_of_a_task_has_its_own_verdict():
    output = "All checks passed!\nSuccess: no issues found in 3 source files\n1 failed, 3 passed in 1.0s"
    assert verdicts("make check", f"{output}\nmake: *** [Makefile:9: check] Error 1", False) == {
        "lint": True,
        "types": True,
        "test": False,
    }
    gradle = "> Task :test\n> Task :checkstyleMain FAILED\nBUILD FAILED in 1s"
    assert verdicts("./gradlew check", gradle, False) == {"test": True, "lint": False}
    assert verdicts("ruff check; ty check | tail", "All checks passed!\nFound 1 diagnostic") == {
        "lint": True,
        "types": False,
    }


def test_a_task_after_a_failed_one_never_ran_unless_the_runner_goes_on():
    output = "Found 2 errors.\nmake: *** [Makefile:3: lint] Error 1"
    assert verdicts("make lint test", output, False) == {"lint": False}
    assert "test" in verdicts("make -k lint test", output, False)
