import pytest

from apps.lib.checks import CheckKind, Result, TeamCommand, runs_of, verdicts_of

CHECKS = {
    "test": """pytest -x tests/ ; uv run --with x pytest ; .venv/bin/python -m unittest discover ; python manage.py test
        ; poetry run tox -e py312 ; npm test ; npm t ; npm run test:unit -- --run ; pnpm --filter web test ; yarn jest
        ; yarn workspace api test ; npx vitest run ; bun test ; bun run test ; deno test -A ; deno task test
        ; node --test ; npx playwright test ; CI=1 timeout 60 go test ./... ; go -C api test ; cargo +nightly test
        ; cargo nextest run ; ./mvnw -q clean test ; ./gradlew :app:testDebugUnitTest ; bundle exec rspec
        ; bin/rails test ; rake spec ; dotnet test ; make -j 4 -C api test ; just e2e ; mise run test:ci ; mise test
        ; turbo run test ; bash -lc 'cd api && pytest' ; ./scripts/run_tests.sh ; docker compose exec -T web pytest
        ; docker compose exec -T web bash -c "cd /app && pytest -q" ; docker compose --profile test run --rm web pytest
        ; docker compose run --rm --entrypoint pytest web -q ; docker compose up --exit-code-from test test
        ; docker compose run --rm tests ; pdm run test ; npx vitest --watch false ; pnpm nx test web ; tox
        ; nox -s tests-3.12""",
    "lint": """ruff check . ; uvx ruff format --check ; black --check . ; pre-commit run -a ; npx eslint src ; make lint
        ; pnpm prettier --check . ; npm run format:check ; bunx biome check ; deno lint ; go vet ./... ; gofmt -l .
        ; golangci-lint run ; cargo clippy ; cargo fmt --check ; ./gradlew spotlessCheck ; bundle exec rubocop
        ; dotnet format --verify-no-changes ; tox -e lint ; pnpm turbo run lint""",
    "types": """mypy src ; uv run pyright ; npx tsc --noEmit ; pnpm tsc ; npm run typecheck ; bun run check-types
        ; npm run test:types ; pnpm -F web exec tsc ; deno check main.ts ; cargo check ; srb tc
        ; tox -e mypy ; tox -emypy""",
    "build": """go build ./... ; cargo build ; cargo test --no-run ; npm run build ; tsc -b ; make ; mvn package
        ; ./gradlew assemble ; dotnet build ; docker build . ; cmake --build out ; mvn test-compile
        ; mvn test -DskipTests ; ./gradlew testClasses ; ./gradlew compileTestKotlin""",
}
NOT_CHECKS = """cat test.log ; grep FAIL out.txt ; echo pytest ; git commit -m 'go test' ; test -f a ; which pytest
    ; pytest --version ; pytest --collect-only ; pip install pytest ; npm install jest ; npm ci ; pnpm add -D vitest
    ; gofmt -w . ; ruff format . ; make -n test ; make clean ; npm run dev ; npm run test:watch ; ls tests
    ; bun test.ts ; go run ./cmd/test ; gh run view --log ; tail -f build.log ; golangci-lint version ; mkdir build
    ; tsc -w ; tox -l ; docker compose up -d"""


def kinds_of(line, output="", team=()):
    return list(verdicts_of(runs_of(line, team), Result(output, succeeded=True)))


@pytest.mark.parametrize("kind", CHECKS)
def test_common_tools_are_known_through_their_runners(kind):
    lines = [line.strip() for line in CHECKS[kind].split(" ; ")]
    assert {line: kinds_of(line) for line in lines} == {line: [kind] for line in lines}


def test_a_command_that_only_mentions_a_check_or_shows_its_log_is_none():
    lines = [line.strip() for line in NOT_CHECKS.split(" ; ")] + ["cat > run.sh <<'EOF'\npytest\nEOF"]
    assert [line for line in lines if kinds_of(line, "--- FAIL: TestTotal (0.00s)")] == []


def test_one_line_may_run_several_kinds():
    assert kinds_of("make lint test") == ["lint", "test"]
    assert kinds_of("pnpm turbo run lint test build") == ["lint", "test", "build"]
    assert kinds_of("tox -e lint,py312") == ["lint", "test"]
    assert kinds_of("./gradlew build", "> Task :testClasses\n> Task :test\nBUILD SUCCESSFUL") == ["build", "test"]
    assert kinds_of("mise run lint ::: typecheck") == ["lint", "types"]
    assert kinds_of("cd api\ngo build ./... && go vet ./... && go test ./...") == ["build", "lint", "test"]


def test_a_task_of_any_name_is_the_checks_that_it_prints():
    assert kinds_of("just gate", "Success: no issues found in 3 source files\n5 passed in 0.1s") == ["test", "types"]
    assert kinds_of("just gate", "Deployed\nOK") == []
    assert kinds_of("npm run check") == ["lint"]


@pytest.mark.parametrize("line", ["make test-db", "make test-server", "npm run test:server", "nox -s docs"])
def test_a_task_that_may_only_serve_tests_counts_if_it_prints_their_result(line):
    assert kinds_of(line, "Started") == []
    assert kinds_of(line, "5 passed in 0.1s") == ["test"]


def test_a_teams_command_matches_by_its_start_in_any_folder_and_through_wrappers():
    team = [TeamCommand(("./gate.sh", "unit*"), CheckKind.TEST)]
    for line in ("./gate.sh unit", "cd a && CI=1 ../tools/gate.sh unit-api -v | tail", "bash gate.sh unit"):
        assert kinds_of(line, team=team) == ["test"]
    for line in ("./gate.sh", "./gate.sh deploy", "cat gate.sh unit"):
        assert kinds_of(line, team=team) == []
