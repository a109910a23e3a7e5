# The routines are taken in turn. The day is that of the edit to agents/test-runner.md in configs.yaml.
changed_days_ago: 14
model: claude-haiku-4-5
before:
  - - &bare {run: "pytest tests/{part}", fails: true, out: "bash: pytest: command not found", seconds: 0.1}
    - &makefile {read: [Makefile, compose.yaml]}
    - &no_database
      run: uv run pytest -q tests/{part}
      fails: true
      seconds: 4
      out: |
        django.db.utils.OperationalError: connection to server at "localhost", port 5433 failed: Connection refused
        {passed} errors
    - say: The database is not running. Starting it first.
    - &database {run: docker compose up -d --wait db, out: Container webshop-db-1  Healthy, seconds: 6}
    - &passing {run: "uv run pytest -q tests/{part}", out: "{dots}\n{passed} passed", seconds: 7}
    - &report {say: "All {passed} tests in `tests/{part}` pass."}
  - - &module {run: "python -m pytest tests/{part}", fails: true, out: "/usr/bin/python: No module named pytest"}
    - *makefile
    - *database
    - *passing
    - *report
  - - *bare
    - *module
    - {run: ls -a, out: ".env  .venv  Makefile  compose.yaml  pyproject.toml  shop  static  templates  tests  uv.lock"}
    - *no_database
    - *database
    - *passing
    - say: "`tests/{part}` passes, {passed} tests. The project uses uv and needs its database container."
  - [*no_database, *makefile, *database, *passing, *report]
after:
  - - &changed {run: git diff --check, seconds: 0.2}
    - &make {run: "make test PART={part}", out: "Container webshop-db-1  Healthy\n{dots}\n{passed} passed", seconds: 9}
    - *report
  - - *changed
    - *make
    - &lint {run: uv run ruff check shop, out: All checks passed!, seconds: 0.5}
    - say: "{passed} passed in `tests/{part}`, and the linter is clean."
  - [*make, *lint, *report]
  - [*changed, *make, *report]
  - [*make, *lint, *report]
  - - {run: "make test PART={part}", fails: true, out: "Bind for 0.0.0.0:5433 failed: port is already allocated"}
    - {run: docker compose down --remove-orphans, out: Container webshop-db-run-1  Removed, seconds: 3}
    - *make
    - say: A leftover container held the port. With that gone, all {passed} tests pass.
