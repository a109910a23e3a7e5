#!/usr/bin/env python3
"""The `tracedesk` command."""

import sys
from pathlib import Path


def main() -> None:
    # Installed, this folder is site-packages/tracedesk, and `config` and `apps` are inside it.
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    from config import cli

    sys.exit(cli.run(sys.argv[1:]))


if __name__ == "__main__":
    main()
