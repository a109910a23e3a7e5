from typing import Any

from django import forms

from apps.reviews.access import all_reviewers
from apps.reviews.models import Queue
from apps.reviews.rubrics import DEFAULT_QUESTIONS, Question, as_text, from_text
from apps.stores.errors import Invalid, Refusal


class QueueForm(forms.Form):
    """The form only converts. `queues.py` checks, for the API as well."""

    name = forms.CharField(max_length=100, widget=forms.TextInput({"autofocus": True}))
    questions = forms.CharField(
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
        self.offer("reviewers", list(all_reviewers().values_list("username", "username")))

    def offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices

    def clean_questions(self) -> list[Question]:
        return from_text(self.cleaned_data["questions"])

    def refuse(self, error: Refusal) -> None:
        if isinstance(error, Invalid):
            self.add_error(error.field if error.field in self.fields else None, error.message)
        else:
            self.add_error(None, str(error))


class FilteredQueueForm(QueueForm):
    query = forms.ChoiceField(label="Sessions", required=False)
    sample_size = forms.IntegerField(
        label="Random sample of", required=False, min_value=1, help_text="Leave it empty to take every match."
    )
    field_order = ["name", "query", "sample_size"]


class EditQueueForm(QueueForm):
    closed = forms.BooleanField(required=False, help_text="A closed queue takes no more scores and hides none.")
    rubric_version = forms.IntegerField(widget=forms.HiddenInput)

    @staticmethod
    def initial_for(queue: Queue) -> dict[str, Any]:
        rubric = queue.rubric
        return {
            "name": queue.name,
            "questions": as_text(rubric.questions),
            "rubric_version": rubric.version,
            "reviewers": [person.username for person in queue.reviewers.all()],
            "reviews_per_session": queue.reviews_per_session,
            "closed": queue.closed,
        }
