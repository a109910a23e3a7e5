from apps.configs.models import Entry


class Skill(Entry):
    """Gives this kind of entry its own section in the Django admin."""

    class Meta:
        proxy = True
        verbose_name = "skill"
