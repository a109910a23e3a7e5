"""The real agents that `.ci/install-agents` installs. A test that needs one skips without it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

INSTALLED = Path(__file__).parents[2] / ".venv" / "agents"


def installed(relative_path):
    path = INSTALLED / relative_path
    if not path.exists():
        pytest.skip(f"{path.name} is not installed: run .ci/install-agents")
    return path


def run_agent(name, *arguments, home, cwd=None, **variables):
    """Run Codex or Gemini CLI with `home` as its only home, and none of this process's settings."""
    program = installed(f"node_modules/.bin/{name}")
    return _run([program, *arguments], home, cwd, variables)


def run_with_arc_llama(code, *arguments, home):
    """Run Python code in a process that can import arc-llama."""
    package = installed("python/arc_llama")
    return _run([sys.executable, "-c", code, *arguments], home, None, {"PYTHONPATH": str(package.parent)})


def _run(command, home, cwd, variables):
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), **variables}
    return subprocess.run(
        command, cwd=cwd or home, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )
