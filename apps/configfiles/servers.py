"""What the MCP servers of all agents have in common."""

import re
from collections.abc import Iterator

from apps.configfiles.schema import Fault, Key, Level, Type

ONE_A_LINE = "One a line."
COMMAND = Key(("command",), "Command", transport="stdio", runs=True)
ARGS = Key(("args",), "Arguments", Type.LIST, ONE_A_LINE, transport="stdio", runs=True)
ENV = Key(("env",), "Environment", Type.MAP, transport="stdio", runs=True)
CWD = Key(("cwd",), "Working folder", transport="stdio", advanced=True)
URL = Key(("url",), "URL", transport="remote")
HEADERS = Key(("headers",), "Headers", Type.MAP, transport="remote")


def url_faults(field: str, url: str, level: Level = Level.ERROR) -> Iterator[Fault]:
    if not re.match(r"https?://\S|\$", url):
        yield Fault(field, "Must start with http:// or https://.", level)
