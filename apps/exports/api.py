from django.http import StreamingHttpResponse
from ninja import Router

from apps.accounts.access import SignedInRequest
from apps.exports.downloads import WRITERS, ExportFormat, session_file
from apps.sessions.access import visible_session

router = Router(tags=["Sessions"])

_MEDIA_TYPES: dict[str, object] = {writer.content_type.partition(";")[0]: {} for writer in WRITERS.values()}


@router.get(
    "/sessions/{session_id}/export",
    openapi_extra={"responses": {200: {"description": "The file", "content": _MEDIA_TYPES}}},
)
def export_session(
    request: SignedInRequest,
    session_id: int,
    format: ExportFormat = ExportFormat.MARKDOWN,
    include_subagents: bool = False,
) -> StreamingHttpResponse:
    """One session as a file, masked as on its page. With `include_subagents`, its subagents are in it too."""
    return session_file(visible_session(request.user, session_id), request.user, format, include_subagents)
