"""The highest id that each table has ever given out. Links and the audit log name ids, so none may be used twice."""

from collections.abc import Mapping

from django.db import connection

from apps.core.bulk import select

_SERIALS = """
    SELECT table_name::text, pg_get_serial_sequence(quote_ident(table_name), column_name)
    FROM information_schema.columns
    WHERE table_schema = current_schema() AND (is_identity = 'YES' OR column_default LIKE 'nextval%%')
"""


def last_ids() -> dict[str, int]:
    if connection.vendor != "sqlite":
        rows = select(f"SELECT name, pg_sequence_last_value(serial) FROM ({_SERIALS}) AS serials (name, serial)")
    elif select("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'"):
        rows = select("SELECT name, seq FROM sqlite_sequence")
    else:
        rows = []
    return {table: last for table, last in rows if last}


def skip_used_ids(used: Mapping[str, int]) -> None:
    """Make each table's next id higher than its entry in `used`."""
    current, tables = last_ids(), set(connection.introspection.table_names())
    behind = {table: last for table, last in used.items() if table in tables and last > current.get(table, 0)}
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for table, last in behind.items():
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        else:
            for table, serial in select(_SERIALS):
                if table in behind:
                    cursor.execute("SELECT setval(%s, %s)", [serial, behind[table]])
