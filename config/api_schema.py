"""The OpenAPI document: ninja's own, with the error answers, which are alike for every route."""

import json
from typing import Any

from ninja import NinjaAPI
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation

REF = "#/components/schemas/"
FAULT = {
    "type": "object",
    "required": ["type", "loc", "msg"],
    "properties": {
        "type": {"type": "string"},
        "loc": {"type": "array", "items": {"type": ["string", "integer"]}, "description": "The path to the field."},
        "msg": {"type": "string"},
    },
}
ERROR = {
    "title": "Error",
    "type": "object",
    "required": ["detail"],
    "properties": {"detail": {"anyOf": [{"type": "string"}, {"type": "array", "items": FAULT}]}},
}
ANSWERS = {
    "401": "The token is missing or not valid.",
    "422": "The request is not valid. `detail` lists the fields at fault, or gives the reason.",
    "4XX": "Refused: not allowed (403), not found (404), in conflict (409), too large (413) or too frequent (429).",
    "503": "The database is away or locked, or the disk is full. Nothing was saved.",
}
_CONTENT = {"application/json": {"schema": {"$ref": f"{REF}Error"}}}
_ANSWERS = {status: {"description": text, "content": _CONTENT} for status, text in ANSWERS.items()}


class ApiWithErrors(NinjaAPI):
    def get_openapi_schema(
        self, *, path_prefix: str | None = None, path_params: dict[str, Any] | None = None
    ) -> OpenAPISchema:
        schema = _Document(self, self.get_root_path(path_params or {}) if path_prefix is None else path_prefix)
        schema["components"]["schemas"]["Error"] = ERROR
        return schema


class _Document(OpenAPISchema):
    def operation_details(self, operation: Operation) -> dict[str, Any]:
        """ninja names a component after its class, and lets one app's `Kind` replace another's."""
        known: dict[str, Any] = self.schemas
        self.schemas = {}
        details = super().operation_details(operation)
        details["responses"] = {str(status): answer for status, answer in details["responses"].items()}
        details["responses"] |= {key: answer for key, answer in _ANSWERS.items() if key not in details["responses"]}
        own, prefix = self.schemas, "".join(filter(str.isalnum, (operation.tags or ["Other"])[0].title()))
        while clash := next((name for name in own if known.get(name, own[name]) != own[name]), None):
            text = json.dumps([details, own]).replace(f'"{REF}{clash}"', f'"{REF}{prefix}{clash}"')
            details, own = json.loads(text)
            own[prefix + clash] = own.pop(clash)
        self.schemas = known | own
        return details
