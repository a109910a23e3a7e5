"""Hashes that fit a database's integer column."""

import hashlib

import msgspec
import xxhash

_encode = msgspec.msgpack.Encoder().encode


def digest(data: bytes) -> int:
    """Hash bytes for a signed 64-bit column. Stored rows are found by it, so it must never change."""
    return int.from_bytes(hashlib.sha1(data, usedforsecurity=False).digest()[:8], signed=True)


def quick_digest(value: object) -> int:
    """Hash a record to tell whether it has changed. Unlike `digest` this may change, at the cost of rewriting rows."""
    try:
        data = _encode(value)
    except OverflowError:  # A number of more than 64 bits.
        data = msgspec.json.encode(value)
    return xxhash.xxh3_64_intdigest(data) - 2**63
