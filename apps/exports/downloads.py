"""Sessions as streamed files: one by itself, or several in a zip."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from datetime import tzinfo
from enum import StrEnum
from typing import NamedTuple

from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from apps.accounts.models import User
from apps.exports import as_atif, as_html, as_json, as_markdown
from apps.sessions.models import Session

CHUNK_BYTES = 64 * 1024
MAX_TITLE_CHARACTERS = 50  # Of up to four bytes each, in a name of at most 255.


class ExportFormat(StrEnum):
    MARKDOWN = "markdown"
    HTML = "html"
    JSON = "json"
    ATIF = "atif"


class Writer(NamedTuple):
    suffix: str
    content_type: str
    write: Callable[[Session, User, bool], Iterator[str]]  # For a reader. The flag adds its subagents.


WRITERS = {
    ExportFormat.MARKDOWN: Writer(".md", "text/markdown; charset=utf-8", as_markdown.write),
    ExportFormat.HTML: Writer(".html", "text/html; charset=utf-8", as_html.write),
    ExportFormat.JSON: Writer(".json", "application/json", as_json.write),
    ExportFormat.ATIF: Writer(".atif.json", "application/json", as_atif.write),
}


def session_file(
    session: Session, user: User, export_format: ExportFormat, with_subagents: bool = False
) -> StreamingHttpResponse:
    writer = WRITERS[export_format]
    chunks = _chunks(writer.write(session, user, with_subagents))
    return _download(_file_name(session, writer), writer.content_type, chunks)


def sessions_zip(
    sessions: Iterable[Session], user: User, export_format: ExportFormat, with_subagents: bool = False
) -> StreamingHttpResponse:
    chunks = _zipped(sessions, user, WRITERS[export_format], with_subagents)
    return _download(f"sessions-{export_format}.zip", "application/zip", chunks)


def _file_name(session: Session, writer: Writer) -> str:
    words = re.sub(r"\W+", "-", session.title.lower())[:MAX_TITLE_CHARACTERS].strip("-")
    return f"{words or 'session'}-{session.pk}{writer.suffix}"


def _download(name: str, content_type: str, chunks: Iterator[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "private, no-store"}
    content = _in_zone(chunks, timezone.get_current_timezone())
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)


def _in_zone(chunks: Iterator[bytes], zone: tzinfo) -> Iterator[bytes]:
    """The file is written after the view has returned, when the viewer's time zone is no longer active."""
    while True:
        with timezone.override(zone):
            chunk = next(chunks, None)
        if chunk is None:
            return
        yield chunk


def _chunks(texts: Iterable[str]) -> Iterator[bytes]:
    buffer = bytearray()
    for text in texts:
        buffer += text.encode()
        if len(buffer) >= CHUNK_BYTES:
            yield bytes(buffer)
            buffer.clear()
    yield bytes(buffer)


class _Pipe(io.RawIOBase):
    """It cannot seek, so zipfile writes each size after the data instead of going back."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: "bytes | memoryview") -> int:  # type: ignore[override]
        self._written += data
        return len(data)

    def drain(self) -> bytes:
        data, self._written = bytes(self._written), bytearray()
        return data


def _zipped(sessions: Iterable[Session], user: User, writer: Writer, with_subagents: bool) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for session in sessions:
            member = zipfile.ZipInfo(_file_name(session, writer), timezone.localtime().timetuple()[:6])
            member.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(member, "w", force_zip64=True) as file:
                for chunk in _chunks(writer.write(session, user, with_subagents)):
                    file.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()
