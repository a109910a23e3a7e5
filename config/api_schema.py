"""The API's error answers, which are alike for every route, as part of its OpenAPI document."""

from typing import Any

from ninja import NinjaAPI
from ninja.openapi.schema import OpenAPISchema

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
}


class ApiWithErrors(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(**options)
        schema["components"]["schemas"]["Error"] = ERROR
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
        answers = {status: {"description": text, "content": content} for status, text in ANSWERS.items()}
        for operations in schema["paths"].values():
            for operation in operations.values():
                own = {str(status): answer for status, answer in operation["responses"].items()}
                operation["responses"] = own | {key: answer for key, answer in answers.items() if key not in own}
        return schema
