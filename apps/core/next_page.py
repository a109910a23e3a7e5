from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme


def next_page_or(request: HttpRequest, otherwise: str) -> str:
    """The page that `?next=` names, if it is one of ours."""
    path = request.GET.get("next", "")
    is_ours = path.startswith("/") and path.isprintable() and url_has_allowed_host_and_scheme(path, allowed_hosts=None)
    return path if is_ours else otherwise
