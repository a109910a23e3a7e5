from tests.usage.conftest import spend, store

__all__ = ["spend", "store"]
