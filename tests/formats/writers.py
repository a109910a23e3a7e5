"""Finds the writers of every registered format, each in the test folder that is named after its kind."""

from dataclasses import replace
from importlib import import_module

import pytest

from apps.stores.registry import FORMATS
from tests.formats.contract import Shape
from tests.support.samples import folder_of_tests


def writers_of(kind):
    """Empty if it has none, which test_every_format_is_complete.py reports."""
    folder = folder_of_tests(kind)
    if not (folder / "writer.py").exists():
        return []
    module = import_module(f"tests.formats.{folder.name}.writer")
    return [replace(writer, kind=kind) for writer in getattr(module, "WRITERS", [])]


WRITERS = [writer for kind in FORMATS for writer in writers_of(kind)]


def writer_of(kind, layout=""):
    return next(writer for writer in WRITERS if (writer.kind, writer.layout) == (kind, layout))


def with_writers(condition=lambda writer: True):
    """Runs a test once for each `writer` that meets the condition."""
    return pytest.mark.parametrize("writer", [writer for writer in WRITERS if condition(writer)], ids=str)


def with_shapes(*shapes):
    return with_writers(lambda writer: writer.shape in shapes)


with_text_files = with_writers(lambda writer: writer.shape != Shape.OTHER)
with_resuming = with_writers(lambda writer: FORMATS[writer.kind].resumes)
with_configs = with_writers(lambda writer: writer.configs)
