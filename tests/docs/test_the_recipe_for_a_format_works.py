"""docs/adding-a-format.md is the only copy of the toy format. It is applied to a copy of the project and checked."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
COPIED = ("apps", "config", "docs", "static", "templates", "tests")
REGISTRY = "apps/stores/registry.py"
DOCS_CHECKS = "tests/docs/test_the_manual_matches_the_program.py"


def steps_of_the_recipe():
    """The page's blocks of code by the file that is named before each, and the command that comes last."""
    page = (ROOT / "docs/adding-a-format.md").read_text(encoding="utf-8")
    *blocks, (_, command) = re.findall(r"(.*?)^```\w+\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)
    files = {}
    for words, code in blocks:
        [path] = re.findall(r"`((?:apps|docs|tests)/[^`]+)`(?!\])", words)
        files[path] = code
    return files, shlex.split(command)


def apply_to_a_copy(files, copy):
    for name in COPIED:
        shutil.copytree(ROOT / name, copy / name)
    for name in ("README.md", "pyproject.toml"):
        shutil.copy2(ROOT / name, copy)
    for path, code in files.items():
        if path == REGISTRY:
            code = (ROOT / path).read_text(encoding="utf-8").replace("FOLDERS = [\n", f"FOLDERS = [\n{code}")
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_text(code, encoding="utf-8")


def run(module, *arguments, cwd):
    """On SQLite, since a PostgreSQL test database would have the name of this run's."""
    environ = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "TRACEDESK_"))}
    command = [sys.executable, "-m", module, *arguments]
    result = subprocess.run(command, cwd=cwd, env=environ, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_recipe_touches_two_folders_the_registry_and_one_page():
    files, _ = steps_of_the_recipe()

    elsewhere = {path for path in files if not path.startswith(("apps/stores/formats/toy/", "tests/formats/toy/"))}

    assert elsewhere == {REGISTRY, "docs/stores/toy.md"}


def test_the_toy_format_passes_the_shared_suites(tmp_path):
    files, (program, *arguments) = steps_of_the_recipe()
    copy = tmp_path / "project"
    apply_to_a_copy(files, copy)
    *paths, option, kind = arguments
    chosen = f"{kind} or {Path(DOCS_CHECKS).stem}"

    run("ruff", "check", *(path for path in files if path.endswith(".py")), cwd=copy)
    report = run(Path(program).name, *paths, DOCS_CHECKS, option, chosen, f"--basetemp={tmp_path / 'tmp'}", cwd=copy)

    assert int(re.search(r"(\d+) passed", report)[1]) > 50
