from enum import StrEnum


class CheckKind(StrEnum):
    """In the order in which pages list them."""

    TEST = "test"
    LINT = "lint"
    TYPES = "types"
    BUILD = "build"
