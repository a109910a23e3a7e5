"""The benchmarks of docs/performance.md: `make bench`, or `make bench ARGS="scale stores"`. Linux only."""

import argparse
import compileall
import os
import shlex
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import django

import tests.isolation  # noqa: F401

BENCHMARKS = ("peer", "pages", "scale", "stores", "crowd")

parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
parser.add_argument("names", nargs="*", default=["peer", "pages"], metavar="NAME", help=" or ".join(BENCHMARKS))
parser.add_argument(
    "--work", type=Path, default=Path(tempfile.gettempdir(), "tracedesk-bench"), help="kept between runs"
)
parser.add_argument(
    "--team", nargs=2, type=Path, metavar=("CLONE", "STORES"), help="instead, score linking on a team's real sessions"
)
parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
options = parser.parse_args()
options.work.mkdir(parents=True, exist_ok=True)
os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

if options.team:
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        import_module("tests.benchmarks.linking").run(*(path.resolve() for path in options.team), Path(scratch))
    sys.exit()

if "peer" in options.names and not options.offline:
    # The peer looks for updates and scans the home folder, so everything runs where there is only loopback.
    import_module("tests.benchmarks.agentsview").install(options.work)
    again = shlex.join([sys.executable, "-m", "tests.benchmarks", *sys.argv[1:], "--offline"])
    os.execvp("unshare", ["unshare", "-n" if os.geteuid() == 0 else "-rn", "sh", "-c", f"ip link set lo up && {again}"])

for package in ("apps", "config"):  # As installing would.
    compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)

for name in options.names:
    if name not in BENCHMARKS:
        parser.error(f"{name} is not one of {', '.join(BENCHMARKS)}")
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        import_module(f"tests.benchmarks.{name}").run(options.work, Path(scratch))
