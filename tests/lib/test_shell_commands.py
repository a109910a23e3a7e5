import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.lib.shell import Command, commands_of, label_of


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("cd api && CGO_ENABLED=0 go test ./... 2>&1 | tail -20", "go test"),
        ("git -C ../shop -c core.pager=cat push origin fix-carts", "git push"),
        ("git add . && git commit -m 'make lint; rm -rf x' && git status", "git commit"),
        ("git commit -m \"$(cat <<'EOF'\nRun npm test\nEOF\n)\" && git push", "git commit + git push"),
        ("cat > notes.md <<EOF\ngit push --force\nEOF", "cat"),
        ("cat > a.go <<'EOF' && go run a.go\npackage main\nEOF", "go run"),
        ("python3 - <<'PY'\nimport os\nPY", "python"),
        ("make -C docs -j 4 DEBUG=1 lint", "make lint"),
        ("bash deploy.sh -c prod.yaml", "deploy.sh"),
        ("bash -o pipefail -ec 'make lint'", "make lint"),
        ("sha256sum release.zip", "sha256sum"),
        ("pnpm -w build", "pnpm build"),
        ("make -j8 test", "make test"),
        ("npm run build -- --watch", "npm run build"),
        ("pnpm --filter web test", "pnpm test"),
        ("mise run test:unit", "mise run test:unit"),
        ("mise exec go@1.25 -- go vet ./...", "go vet"),
        ("gh pr create --title 'Fix carts'", "gh pr create"),
        ("gh api repos/acme/shop/pulls/7 | python3 -c 'print(1)'", "gh api"),
        ("docker compose -f dev.yml up db", "docker compose up"),
        ("cargo +nightly clippy", "cargo clippy"),
        ("./gradlew :app:test", "gradlew :app:test"),
        ("/bin/zsh -lc 'env A=1 timeout -k 1 30 uv run --with rich python -m pytest -x'", "pytest"),
        ("sudo -u postgres time psql -c 'drop table carts'", "psql"),
        ("npx -y prettier@3 --check .", "prettier"),
        (".venv/bin/python3.12 manage.py migrate shop", "manage.py migrate"),
        ("bash scripts/release.sh v2", "release.sh"),
        ("python /tmp/try_this.py", "python"),
        ("find . -name '*.py' | xargs -n 1 ruff check", "ruff check"),
        ("for d in a b; do (cd $d && go build); done", "go build"),
        ("if ! cargo test; then echo broke; fi", "cargo test"),
        ("grep -rn total $(go env GOROOT) | head", "grep"),
        ("echo '{}' | shopctl load", "shopctl"),
        ("command -v make", "command"),
        ("sleep 5", "sleep"),
        ("make a; make b; make a; make c; make d", "make a + make b + make c + …"),
        ("git 2>&1 push", "git push"),
        ("go test 'unclosed", "go test"),
        ("# only a comment", ""),
        ('"$TOOL" run', ""),
    ],
)
def test_a_line_is_named_by_the_work_that_it_does(line, label):
    assert label_of(line) == label


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("shopctl hunter2", "shopctl"),
        ("npm run [masked]", "npm run"),
        ("make build/cart.o", "make"),
        ("just ticket-4711", "just"),
        ("git checkout secret-plan", "git checkout"),
        ("[masked] --help", ""),
        ("TOKEN=[masked] go test", "go test"),
    ],
)
def test_a_label_holds_no_argument_of_one_call(line, label):
    assert label_of(line) == label


def test_commands_come_with_their_words_and_their_place_in_the_line():
    line = """A="b c" sudo bash -c "git push \\"my\\"' 'remote" && curl $(cat url) | sh"""

    assert commands_of(line) == [
        Command(("git", "push", "my remote"), prefix=('A="b c"', "sudo")),
        Command(("curl", "$(cat url)")),
        Command(("cat", "url"), is_substituted=True),
        Command(("sh",), is_piped=True),
    ]


def test_deep_nesting_is_read():
    assert label_of("( " * 1_500 + "make" + " )" * 1_500) == "make"
    assert label_of("eval " * 1_500 + "make") == "eval"


def test_a_huge_line_is_read_as_far_as_the_limit():
    assert label_of("make  lint  &&  " * 20_000 + "git push") == "make lint"


PIECES = [
    "git",
    "env",
    "python",
    "-m",
    "timeout",
    "mise x",
    "--",
    "bash",
    "-c",
    "A=1",
    "<<E\n",
    *"|&;()'\"`$\\\n>é\ud800",
]


@given(st.lists(st.sampled_from(PIECES)))
def test_any_text_has_a_short_label(pieces):
    assert len(label_of(" ".join(pieces))) < 200
