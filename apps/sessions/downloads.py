"""A step's output and images as files, for pages and the API alike."""

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from apps.lib.errors import NotFound
from apps.sessions import outputs
from apps.sessions.models import Body, Image, Step


def packed_output(step: Step) -> outputs.Packed:
    packed = Body.objects.filter(pk=step.pk).values_list("packed_output", flat=True).first()
    if packed is None:
        raise NotFound("This step has no output.")
    return packed


def output_file(step: Step) -> StreamingHttpResponse:
    packed = packed_output(step)
    name = f"session-{step.session_id}-step-{step.position}.txt"
    headers = {"Content-Length": outputs.size_of(packed), "Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(outputs.blocks_of(packed), content_type="text/plain; charset=utf-8", headers=headers)


def image_file(step: Step, number: int) -> HttpResponse:
    """Serve one of a step's images. Anything but a plain picture is only a download."""
    image = Image.objects.filter(step=step, number=number).first()
    if image is None:
        raise NotFound("This step has no such image.")
    headers = {"Content-Security-Policy": "sandbox", "Cache-Control": "private, no-cache"}
    if image.is_picture:
        return HttpResponse(bytes(image.data), content_type=image.media_type, headers=headers)
    headers["Content-Disposition"] = "attachment"
    return HttpResponse(bytes(image.data), content_type="application/octet-stream", headers=headers)
