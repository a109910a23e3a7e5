import pytest

from apps.lib.causes import cause_of, generalised

# In each output, » marks the start of the line that gives the cause.
OUTPUTS = {
    "traceback": (
        'Migrating...\nTraceback (most recent call last):\n  File "a.py", line 1\n    f()\n»OSError: locked\nbye'
    ),
    "chained traceback": """Traceback (most recent call last):
  File "a.py", line 1
KeyError: 'a'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "a.py", line 3
»shop.NoSuchCart: a""",
    "pytest": """Exit code 1
tests/test_errors.py::test_no_cart PASSED
=== FAILURES ===
>       assert total() == 10
E       »assert 11 == 10
E        +  where 11 = total()
tests/test_tax.py:4: AssertionError
FAILED tests/test_tax.py::test_total - assert 11 == 10
=== 1 failed in 0.31s ===""",
    "pytest, short": "F.\n»FAILED tests/test_tax.py::test_total - KeyError: 'a'\n1 failed, 1 passed in 0.1s",
    "a script's request": "[tidy] $ tidy\n[tidy] »lock file changed, please commit it\n[tidy]  M lock\n[vet] done",
    "no network": "go: shop imports\n\tlib/tax tested by\n\t»lib/check: dial tcp: lookup proxy.test: no such host\nbye",
    "only a count": "Exit code 1\ncollected 3\n»1 failed in 0.31s",
    "mypy": 'a.py:1: note: In module\n»a.py:3: error: Name "x" is not defined  [name-defined]\nFound 1 error in 1 file',
    "ruff": "»F401 [*] `os` imported but unused\n --> a.py:1:8\n  |\nFound 1 error.",
    "pip": "Collecting nope\n»ERROR: No matching distribution found for nope",
    "node": ("node:loader:1\n  throw err;\n  ^\n\n»Error: Cannot find module 'left'\n    at f (a.js:1:1)"),
    "vitest": " FAIL  a.test.ts > adds\n»AssertionError: expected 3 to be 4\n ❯ a.test.ts:4:9\n Tests  1 failed",
    "tsc": "> shop@1.0.0 build\n> tsc\n\n»src/a.ts(3,5): error TS2304: Cannot find name 'x'.\nnpm error code 2",
    "turbo": (
        "web:build: cache miss\nweb:build: »src/a.ts:3:5 - error TS2304: Cannot find name 'x'.\n ERROR  run failed"
    ),
    "eslint": (
        "/shop/a.js\n  1:1  warning  Unexpected console\n  »3:5  error  'x' is not defined  no-undef\n\n✖ 2 problems"
    ),
    "npm": (
        'npm error code ENOENT\n»npm error Missing script: "tset"\nnpm error A complete log of this run can be found'
    ),
    "rustc": """   Compiling shop v0.1.0
warning: unused import: `std::fs`
»error[E0425]: cannot find value `x` in this scope
 --> src/main.rs:2:5
error: could not compile `shop` (bin "shop") due to 1 previous error""",
    "javac": "> Task :compileJava FAILED\n»/shop/A.java:3: error: cannot find symbol\n1 error\nBUILD FAILED in 1s",
    "maven": (
        "[INFO] Building\n[ERROR] COMPILATION ERROR : \n»[ERROR] /shop/A.java:[3,5] cannot find symbol\n[INFO] 1 error"
    ),
    "java": """Exception in thread "main" java.lang.IllegalStateException: no pool
\tat shop.A.main(A.java:3)
Caused by: »java.net.ConnectException: Connection refused
\t... 1 more""",
    "junit": (
        "CartTest > adds() FAILED\n    »org.opentest4j.AssertionFailedError: expected: <1> but was: <2>\nBUILD FAILED"
    ),
    "ruby": "»a.rb:1:in '<main>': undefined method 'x' for nil (NoMethodError)\n\tfrom b.rb:2\n\tfrom c.rb:3",
    "dotnet": "Restored\n»/shop/A.cs(3,5): error CS0103: The name 'x' does not exist\nBuild FAILED.",
    "make": "cc -c a.c\na.c:1:1: warning: unused\n»a.c:3:5: error: 'x' undeclared\nmake: *** [Makefile:2: all] Error 1",
    "make alone": "Exit code 2\n»make: *** No rule to make target 'lnit'.  Stop.",
    "go build": "# shop/cart [shop/cart.test]\n»cart/a.go:3:5: undefined: x\nFAIL\tshop/cart [build failed]\nFAIL",
    "go test": (
        "ok  \tshop/tax\t0.1s\n--- FAIL: TestAdd (0.00s)\n    »a_test.go:9: got 1, want 2\nFAIL\nFAIL\tshop\t0.1s"
    ),
    "go test -v": """=== RUN   TestTax
    a_test.go:3: no rate is set
--- PASS: TestTax (0.00s)
=== RUN   TestAdd
    a_test.go:8: filling the cart
    »a_test.go:9: expected 2 items
--- FAIL: TestAdd (0.00s)
FAIL""",
    "go panic": "--- FAIL: TestAdd (0.00s)\n»panic: assignment to entry in nil map\n\ngoroutine 6 [running]:",
    "task runner": (
        "[lint] $ lint ./...\n[lint] ERROR task failed\n[lint] »a.go:3:2: x is unused (unused)\n[lint] 1 issues:"
    ),
    "git push": (
        "To host:shop.git\n »! [rejected] main -> main (fetch first)\nerror: failed to push some refs\nhint: pull"
    ),
    "git merge": (
        "Auto-merging a.py\n»CONFLICT (content): Merge conflict in a.py\nAutomatic merge failed; fix conflicts"
    ),
    "git commit": "On branch main\nYour branch is up to date.\n\n»nothing to commit, working tree clean",
    "shell": "a.py:3:    raise Error('not found')\nb.py:4:x = 1\n»bash: line 1: pytest: command not found",
    "zsh": "if err != nil {\n\treturn errors.New(failed)\n}\n»(eval):1: no matches found: *.md",
    "usage": "»unknown flag: --stat\n\nUsage:  tool diff [flags]\n\nFlags:\n  --color   Do not use",
    "header": "Command: rm a\nChunk ID: 1a\nWall time: 0.1 seconds\nProcess exited with code 1\nOutput:\n»It broke",
    "label": "Output: »tax.go:3:2: undefined: errors\nExit Code: 1",
}


@pytest.mark.parametrize("output", OUTPUTS.values(), ids=OUTPUTS)
def test_the_cause_is_what_the_test_compiler_or_tool_said(output):
    marked = output.partition("»")[2].partition("\n")[0]

    assert cause_of(output.replace("»", "")) == " ".join(marked.split())


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (
            "thread 'adds' panicked at src/a.rs:3:5:\nno cart\nnote: run",
            "thread 'adds' panicked at src/a.rs:3:5: no cart",
        ),
        (
            "FAIL a.test.js\n  ● adds\n    expect(received).toBe(4)\n    Expected: 4\n    Received: 3",
            "Expected: 4, Received: 3",
        ),
        ('{"error": {"code": 429, "message": "Slow down"}}', "Slow down"),
    ],
)
def test_a_cause_is_put_together_where_one_line_is_not_enough(output, cause):
    assert cause_of(output) == cause


@pytest.mark.parametrize("output", ["", "Exit code 127", "Exit code 1\nFAIL\n", "Exit code 1\nLICENSE\nREADME.md\nsrc"])
def test_no_line_is_made_the_cause_where_none_gives_one(output):
    assert cause_of(output) == ""


def test_a_tool_that_quotes_its_arguments_is_known_by_its_own_words():
    output = "<tool_use_error>String to replace not found.\nString: x\nValueError: no cart</tool_use_error>"

    assert cause_of(output, is_command=False) == "String to replace not found."


def test_the_cause_is_found_at_the_end_of_a_huge_output():
    assert cause_of("copied a file\n" * 100_000 + "fatal: the disk is full") == "fatal: the disk is full"


def test_two_tries_have_one_generalised_cause():
    assert generalised("HTTP 503 after 0.31s for 3fa85f64-5717") == "HTTP 503 after #s for #"
