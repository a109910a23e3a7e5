from collections.abc import Sequence
from typing import Any

from django import forms

from apps.accounts.models import User
from apps.core.forms import EditForm
from apps.reviews.access import all_reviewers, why_not_reviewing
from apps.reviews.models import Queue
from apps.reviews.rubrics import DEFAULT_QUESTIONS, Question, as_text, from_text


class LinesField(forms.CharField):
    """Text whose line ends are alike however the browser sent them, so that they never count as a change."""

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class QueueForm(forms.Form):
    """The form only converts. `queues.py` checks, for the API as well."""

    name = forms.CharField(max_length=100, widget=forms.TextInput({"autofocus": True}))
    questions = LinesField(
        label="Rubric",
        initial=as_text(DEFAULT_QUESTIONS),
        widget=forms.Textarea({"rows": 5}),
        help_text="One question a line, then its answers from best to worst, all separated by |.",
    )
    reviewers = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    reviews_per_session = forms.IntegerField(
        initial=1, min_value=1, help_text="With two or more, the results show where reviewers disagree."
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.offer("reviewers", _people())

    def offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices

    def clean_questions(self) -> list[Question]:
        return from_text(self.cleaned_data["questions"])


class FilteredQueueForm(QueueForm):
    query = forms.ChoiceField(label="Sessions", required=False)
    sample_size = forms.IntegerField(
        label="Random sample of", required=False, min_value=1, help_text="Leave it empty to take every match."
    )
    field_order = ["name", "query", "sample_size"]


class EditQueueForm(EditForm, QueueForm):
    owner = forms.ChoiceField(help_text="The owner can edit the queue and run its filter again.")
    closed = forms.BooleanField(required=False, help_text="A closed queue takes no more scores and hides none.")

    def __init__(self, data: Any, queue: Queue) -> None:
        reviewers = list(queue.reviewers.all())
        initial = {
            "name": queue.name,
            "questions": as_text(queue.rubric.questions),
            "reviewers": [person.username for person in reviewers],
            "reviews_per_session": queue.reviews_per_session,
            "owner": queue.owner.username,
            "closed": queue.closed,
        }
        super().__init__(data, initial=initial)
        self.offer("reviewers", _people(reviewers))
        self.offer("owner", _people([queue.owner]))


def _people(present: Sequence[User] = ()) -> list[tuple[str, str]]:
    """Everyone who can review, and then those already chosen who no longer can."""
    choices = [(person.username, person.username) for person in all_reviewers()]
    for person in present:
        if not person.can_review:
            choices.append((person.username, f"{person} ({why_not_reviewing(person)})"))
    return choices
