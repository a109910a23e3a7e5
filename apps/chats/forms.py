import base64
from typing import Any

from django import forms
from django.conf import settings

from apps.chats.models import CHAT_FORMATS
from apps.core.forms import EditForm
from apps.writeback.access import labels_of
from apps.writeback.forms import StoreChoiceForm, first_input

# A file comes back once more, in base64, when an overwrite is confirmed.
MAX_FILE_MB = (settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20) * 5 // 8
ROLES = [("user", "User"), ("assistant", "Assistant"), ("system", "System")]


class MessageField(forms.CharField):
    """Text with LF for line breaks, which browsers send as CRLF."""

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, widget=forms.Textarea({"rows": 8}), **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def folder_field() -> forms.CharField:
    widget = forms.TextInput({"list": "folders", "autocomplete": "off"})
    return forms.CharField(required=False, widget=widget, help_text="An existing folder or a new one. Empty for none.")


class NewChatForm(StoreChoiceForm):
    title = forms.CharField(widget=first_input())
    folder = folder_field()
    content = MessageField(label="First message", required=False)


class RenameForm(EditForm):
    title = forms.CharField(widget=first_input())


class MoveForm(EditForm):
    folder = folder_field()


class MessageForm(forms.Form):
    role = forms.ChoiceField(label="From", choices=ROLES)
    content = MessageField(label="Message")


class ImportForm(StoreChoiceForm):
    file = forms.FileField(required=False, help_text=f"An export from {labels_of(CHAT_FORMATS)} or from Tracedesk.")
    overwrite = forms.BooleanField(
        label="Overwrite chats that have the same id", required=False, help_text="You will be shown which ones first."
    )

    def clean_file(self) -> bytes:
        """Read the upload, or the file that the confirmation page carried."""
        if upload := self.cleaned_data["file"]:
            if upload.size > MAX_FILE_MB << 20:
                raise forms.ValidationError(f"It is larger than {MAX_FILE_MB} MB. Split it, or use the API.")
            return bytes(upload.read())
        try:
            if carried := base64.b64decode(self.data.get("carried", "")):
                return carried
        except ValueError:
            pass
        raise forms.ValidationError("Choose a file.")


class WipeForm(forms.Form):
    confirm = forms.CharField(
        label="Type the name of the source to confirm", widget=forms.TextInput({"autocomplete": "off"})
    )
