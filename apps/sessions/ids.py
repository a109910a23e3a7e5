"""A step's or request's id is its session's id and its number, packed, so a session is one range of ids.

These ids are a storage detail that a re-import can change. Links and comments use step keys.
"""

NUMBER_BITS = 24
MAX_NUMBER = (1 << NUMBER_BITS) - 1


def packed_id(session_id: int, number: int) -> int:
    """Numbers start at 1. In the search index, 0 stands for the session's title."""
    return session_id << NUMBER_BITS | number


def session_id_of(row_id: int) -> int:
    return row_id >> NUMBER_BITS


def number_of(row_id: int) -> int:
    return row_id & MAX_NUMBER


def id_range(session_id: int) -> tuple[int, int]:
    return packed_id(session_id, 1), packed_id(session_id, MAX_NUMBER)
