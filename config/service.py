"""What a joined machine's service runs, with the data folder as its argument: `tracedesk push --watch`.

A Windows task can be given neither variables nor a log, so every system gets them here.
"""

import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path


def main(folder: Path) -> int:
    os.environ.update(json.loads((folder / "service.json").read_text()), TRACEDESK_HOME=str(folder))
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from config import cli

    with (
        open(os.devnull, "w", encoding="utf-8") as results,
        open(folder / "service.log", "w", encoding="utf-8", buffering=1) as log,
        redirect_stdout(results),
        redirect_stderr(log),
    ):
        return cli.run(["push", "--watch"])


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
