PYTHON ?= python3
BIN := .venv/bin

.PHONY: run dev test test-postgres bench lint

run: .venv/.runtime
	$(BIN)/tracedesk serve $(ARGS)

dev: .venv/.runtime
	$(BIN)/python -m config.dev $(ARGS)

test: .venv/.development
	$(BIN)/pytest -n auto $(ARGS)

test-postgres: .venv/.development
	$(BIN)/python -m tests.support.postgres $(BIN)/pytest -n auto $(ARGS)

bench: .venv/.development
	$(BIN)/python -m tests.benchmarks $(ARGS)

# The checks load the settings, which would otherwise create the real data folder.
lint: export TRACEDESK_HOME := $(CURDIR)/.venv/lint-data
lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint --check --quiet templates apps
	$(BIN)/djlint --check --quiet --profile jinja --extension jinja templates
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/tracedesk makemigrations --check --dry-run

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tracedesk needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Tracedesk into .venv. The first time, this takes about a minute."
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.development: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.runtime
