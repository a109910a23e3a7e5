"""Why a request was turned down. Pages, the API and commands all show these messages as they are."""


class Refusal(Exception):
    status = 422

    @property
    def with_field(self) -> str:
        """The message for someone who wrote the fields' names themselves, in a command or a file."""
        return str(self)


class Invalid(Refusal):
    """A bad value. As text it is only the message, since a field's name in the code means nothing on a page."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message)
        self.field = field
        self.message = message
        self.add_note(f"The field is {field}.")  # For tracebacks.

    def __str__(self) -> str:
        return self.message

    @property
    def with_field(self) -> str:
        return f"{self.field}: {self.message}"


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413
