"""MCP servers as Claude Code, Codex and Gemini CLI write them."""

import re
from collections.abc import Callable, Iterator

from apps.stores.configs.data import Fields
from apps.stores.configs.schema import Dialect, Fault, Key, Kind, Level, Scope, Type

COMMAND = Key(("command",), "Command", transport="stdio", runs=True)
ARGS = Key(("args",), "Arguments", Type.LIST, "One a line.", transport="stdio", runs=True)
ENV = Key(("env",), "Environment", Type.MAP, transport="stdio", runs=True)
URL = Key(("url",), "URL", transport="remote")
_CWD = Key(("cwd",), "Working folder", transport="stdio", advanced=True)
_HEADERS = Key(("headers",), "Headers", Type.MAP, transport="remote")
_ONE_A_LINE = "One a line."


def url_faults(field: str, url: str) -> Iterator[Fault]:
    if not re.match(r"https?://\S|\$", url):
        yield Fault(field, "Must start with http:// or https://.")


def name_rule(pattern: str, message: str) -> Callable[[str], str]:
    return lambda name: "" if re.fullmatch(pattern, name, re.ASCII) else message


def _check_claude(name: str, fields: Fields) -> Iterator[Fault]:
    if fields.get("type", "stdio") != "stdio":
        yield from url_faults("url", fields.get("url") or "")
    elif fields.get("url") and not fields.get("command"):
        yield Fault("type", "A server with a URL needs the type http or sse.")
    elif not (fields.get("command") or "").strip():
        yield Fault("command", "A stdio server needs a command.")


def _check_codex(name: str, fields: Fields) -> Iterator[Fault]:
    refusal = "Codex would refuse the whole file."
    if "bearer_token" in fields:
        yield Fault("bearer_token", f"Use bearer_token_env_var. {refusal}")
    if "url" not in fields and not fields.get("command", "").strip():
        yield Fault("command", f"Give a command or a URL. {refusal}")
    transport, other = ("a URL", "stdio") if "url" in fields else ("a command", "remote")
    for key in _CODEX_KEYS:
        if key.transport == other and key.name in fields:
            yield Fault(key.name, f"A server with {transport} cannot have {key.name}. {refusal}")
    if "url" in fields:
        yield from url_faults("url", fields["url"])


def _check_gemini(name: str, fields: Fields) -> Iterator[Fault]:
    addresses = [key for key in ("url", "httpUrl") if fields.get(key)]
    if not addresses and not (fields.get("command") or "").strip():
        yield Fault("command", "Give a command or a URL.")
    for key in addresses:
        yield from url_faults(key, fields[key])
    if "_" in name:
        yield Fault("name", "Gemini CLI's policies misread a server name with an underscore.", Level.NOTE)
    if fields.get("trust"):
        yield Fault("trust", "Every tool of this server runs without confirmation.", Level.NOTE)


_CLAUDE_KEYS = (
    Key(("type",), "Protocol", choices=("stdio", "http", "sse", "ws", "streamable-http"), transport="remote"),
    *(COMMAND, ARGS, ENV, URL, _HEADERS),
    Key(("headersHelper",), "Command that prints headers", transport="remote", advanced=True, runs=True),
)
_CODEX_KEYS = (
    *(COMMAND, ARGS, ENV, _CWD, URL),
    Key(("env_vars",), "Variables to pass through", Type.LIST, _ONE_A_LINE, transport="stdio", advanced=True),
    Key(("bearer_token_env_var",), "Variable that holds the token", transport="remote"),
    Key(("http_headers",), "Headers", Type.MAP, transport="remote"),
    Key(("env_http_headers",), "Headers from variables", Type.MAP, transport="remote", advanced=True),
    Key(("http_headers_helper",), "Command that prints headers", transport="remote", advanced=True, runs=True),
    Key(("enabled",), "Enabled", Type.FLAG, default=True),
    Key(("required",), "Codex does not start without it", Type.FLAG, default=False, advanced=True),
    Key(("startup_timeout_sec",), "Startup timeout in seconds", Type.NUMBER, advanced=True),
    Key(("tool_timeout_sec",), "Tool timeout in seconds", Type.NUMBER, advanced=True),
    Key(("enabled_tools",), "Only these tools", Type.LIST, _ONE_A_LINE, advanced=True),
    Key(("disabled_tools",), "Not these tools", Type.LIST, _ONE_A_LINE, advanced=True),
)
_GEMINI_KEYS = (
    Key(("type",), "Protocol", choices=("stdio", "http", "sse"), transport="remote"),
    *(COMMAND, ARGS, ENV, _CWD, URL, _HEADERS),
    Key(("httpUrl",), "URL, in the older form", transport="remote", advanced=True),
    Key(("timeout",), "Timeout in milliseconds", Type.NUMBER, default=600_000, advanced=True),
    Key(("trust",), "Skip every confirmation", Type.FLAG, default=False, advanced=True),
    Key(("includeTools",), "Only these tools", Type.LIST, _ONE_A_LINE, advanced=True),
    Key(("excludeTools",), "Not these tools", Type.LIST, _ONE_A_LINE, advanced=True),
)

CLAUDE_SERVER = Dialect(
    "claude-code-server",
    Kind.MCP_SERVER,
    "Claude Code",
    ("claude-code",),
    lambda fields: _CLAUDE_KEYS,
    "Claude Code reads its servers when a session starts. Restart the sessions that are open.",
    _check_claude,
    name_rule(r"[\w-]+", "Use letters, digits, hyphens and underscores."),
    precedence=(Scope.LOCAL, Scope.PROJECT, Scope.USER),
)
CODEX_SERVER = Dialect(
    "codex-server",
    Kind.MCP_SERVER,
    "Codex",
    ("codex",),
    lambda fields: _CODEX_KEYS,
    "Codex reads its servers when it starts. Restart it.",
    _check_codex,
    name_rule(r"[\w:@/.-]+", "Use letters, digits and - _ : @ / ."),
    precedence=(Scope.PROJECT, Scope.USER),
)
GEMINI_SERVER = Dialect(
    "gemini-cli-server",
    Kind.MCP_SERVER,
    "Gemini CLI",
    ("gemini-cli",),
    lambda fields: _GEMINI_KEYS,
    "Gemini CLI reads its servers when it starts. Restart it.",
    _check_gemini,
    name_rule(r"[\w.-]+", "Use letters, digits, dots and hyphens."),
    precedence=(Scope.PROJECT, Scope.USER),
)
