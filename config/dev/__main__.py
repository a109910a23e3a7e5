"""Runs `tracedesk serve` with the development settings, and starts it again whenever the code changes."""

import argparse
import os
import sys
from pathlib import Path

import watchfiles

from config import cli, environment

ROOT = Path(__file__).resolve().parents[2]
PORT = "8421"  # So that it can run beside `make run`.
LEAK = "since its error pages show transcripts and settings"


def main(arguments: list[str]) -> None:
    _refuse_to_be_public(arguments)
    os.environ["TRACEDESK_HOME"] = environment.text("TRACEDESK_HOME") or str(ROOT / ".venv" / "dev-data")
    print(f"Developing, with the data folder {os.environ['TRACEDESK_HOME']}", file=sys.stderr)
    serve = ["serve", "--port", PORT, "--no-browser", "--no-discover", *arguments]
    watchfiles.run_process(
        ROOT / "apps",
        ROOT / "config",
        *ROOT.glob("templates/jinja2"),  # Their macros are loaded once.
        target=cli.run,
        args=(serve, "config.dev.settings"),
        callback=lambda changes: print("The code has changed, so the server starts again", file=sys.stderr),
    )


def _refuse_to_be_public(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--host", default="127.0.0.1")
    options, _ = parser.parse_known_args(arguments)
    if options.host not in environment.LOOPBACK_NAMES:
        sys.exit(f"tracedesk: --host: the development server listens on loopback only, {LEAK}.")
    for name in ("TRACEDESK_URL", "TRACEDESK_PROXIES"):
        if environment.text(name):
            sys.exit(f"tracedesk: {name}: the development server has no public address, {LEAK}. Unset it.")


if __name__ == "__main__":
    main(sys.argv[1:])
