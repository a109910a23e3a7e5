"""What a format provides if Tracedesk can write its sessions."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Writing:
    new_store_folders: tuple[str, ...]  # Those that an empty store has.
