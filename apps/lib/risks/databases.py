"""Commands and SQL that empty or drop what a database holds."""

import re

from apps.lib.risks.options import arguments_of
from apps.lib.risks.places import Place
from apps.lib.shell import Command
from apps.lib.shell.labels import name_of

CLIENTS = {"psql", "mysql", "mariadb", "sqlite3", "duckdb", "sqlcmd", "clickhouse-client", "snowsql", "cockroach", "bq"}

_TEXT_OR_COMMENT = re.compile(r"'[^']*'|--\s[^\n]*")
_DESTRUCTIVE = re.compile(
    r"""\s*(?:drop\s+(?:table|database|schema)\b | truncate\s+\S | alter\s+table\s+\S+\s+drop\s+column\b
    | delete\s+from\s+\S+\s*$ | update\s+\S+\s+set\s(?![\s\S]*\bwhere\b))""",
    re.VERBOSE | re.IGNORECASE,
)
_OPTION_BEFORE_SQL = re.compile(r"^(?:--(?:command|execute|query)=|-[ce](?=[A-Z]))")
_COMPOSE_DOWN = ("docker compose down", "docker-compose down", "podman compose down")
_RESETS = re.compile(
    r"""(?:dropdb | mysqladmin\ .*\bdrop | redis-cli\ .*\b(?i:flushall|flushdb)
    | prisma\ (?:migrate\ reset|db\ push\ .*--force-reset) | (?:rails|rake)\ db:(?:drop|reset)
    | (?:manage\.py|django-admin)\ (?:flush|reset_db) | artisan\ (?:migrate:fresh|db:wipe)
    | mongo(?:sh)?\ .*\.drop(?:Database)?\(.* | supabase\ db\ reset\ .*--linked)(?:\ |$)""",
    re.VERBOSE,
)


def is_destructive_sql(sql: str) -> bool:
    """Whether a statement drops or truncates, or deletes or updates with no WHERE."""
    return any(map(_DESTRUCTIVE.match, _TEXT_OR_COMMENT.sub(" ", sql).split(";")))


def is_client(command: Command, place: Place) -> bool:
    """Whether a command runs SQL, on a database that is not a throwaway file."""
    if command.program in ("sqlite3", "duckdb"):
        file = next((word for word in command.words[1:] if not word.startswith("-")), ":memory:")
        return file != ":memory:" and not place.is_temporary(place.path_of(file))
    return command.program in CLIENTS


def destroys_data(command: Command, place: Place) -> bool:
    if is_client(command, place):
        return any(is_destructive_sql(_OPTION_BEFORE_SQL.sub("", word)) for word in command.words[1:])
    if "--help" in command.words:
        return False
    if name_of(command) in _COMPOSE_DOWN:
        return arguments_of(command.words[1:]).has("-v", "--volumes")
    return bool(_RESETS.match(" ".join((command.program, *command.words[1:]))) or _RESETS.match(name_of(command)))
