"""Sending fewer bytes: compression, and static files that a browser fetches once per version."""

import hashlib
from functools import lru_cache
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware

from apps.core.middleware import Handler
from apps.core.proxy import is_from_this_machine

FOR_GOOD = "public, max-age=31536000, immutable"
_COMPRESSIBLE = ("text/", "application/json", "image/svg+xml")


class Compression(GZipMiddleware):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        is_whole_text = response.status_code == 200 and response.get("Content-Type", "").startswith(_COMPRESSIBLE)
        # Over loopback, compressing takes longer than sending.
        if not is_whole_text or request.method == "HEAD" or is_from_this_machine(request):
            return response
        return super().process_response(request, response)


class VersionedStaticFiles(StaticFilesStorage):
    """Puts a digest of each file in its URL, with no build step."""

    def url(self, name: str | None) -> str:
        version = _version_of(name or "")
        return f"{super().url(name)}?v={version}" if version else super().url(name)


def cache_versioned_files(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        name = request.path.removeprefix(settings.STATIC_URL)
        # During an upgrade, an old process can be asked for the new version. Its answer must not be kept.
        is_served = name != request.path and response.status_code in (200, 304)
        if is_served and request.META.get("QUERY_STRING") == f"v={_version_of(name)}":
            response["Cache-Control"] = FOR_GOOD
        return response

    return middleware


@lru_cache(maxsize=1024)
def _version_of(name: str) -> str:
    found = finders.find(name)
    return hashlib.sha256(Path(found).read_bytes()).hexdigest()[:12] if found and Path(found).is_file() else ""
