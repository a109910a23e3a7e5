from tests.support.writable import typical

__all__ = ["typical"]
