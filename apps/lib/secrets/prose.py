"""Words that stand where a password might, and are none."""

import re

_COMMON_WORDS = """
    about above after again also always argument arguments auth authentication based been before being below both
    cannot change changed correct could default does else empty entered expired failed field file flag flags form from
    given hash hashed have help here incorrect input instead into invalid length like login manager missing must name
    needed never only option options over parameter prompt protected provided requires reset rules same secret set
    should since specified stdin still stored such supplied than that their them then there they this through unless
    used user username uses using valid via when where which while will with without would wrong
"""
_PROGRAMS = """
    ansible ansible-playbook aws bash bun bundle cargo composer createdb curl deno docker docker-compose dotnet dropdb
    echo env exec flask git go gradle helm java just kubectl make mix mongosh mvn mysql mysqldump node npm npx php pnpm
    pg_dump pg_dumpall pg_isready pg_restore poetry psql pytest python python3 rails rake redis-cli restic ruby sh ssh
    sshpass sudo terraform tox uv uvicorn yarn
"""

COMMON_WORDS = frozenset(_COMMON_WORDS.split())
PROGRAMS = frozenset(_PROGRAMS.split())
TYPE_NAME = re.compile(
    r"(?i:str|strings?|bytes|bytearray|bool|boolean|int|integer|number|float|object|any|never|void|buffer|list|dict"
    r"|array|function|callable|varchar|char)[?!]?"
    r"|[A-Z]\w*(?:Str|String|Types?|Field|(?:Private|Api|API|Crypto)Key|Like|Provider|Source|Ref|Config|Options|Bytes)"
)
