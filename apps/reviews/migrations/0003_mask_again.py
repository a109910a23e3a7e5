"""Masks comments, notes and the quotes of steps by today's rules. No sync reaches these copies of a session's text."""

from django.apps.registry import Apps
from django.db import migrations

from apps.stores.text import safe_text


def mask_again(apps: Apps, schema_editor: object) -> None:
    for model_name, field in (("Thread", "quote"), ("Comment", "body"), ("Review", "note")):
        rows = apps.get_model("reviews", model_name).objects
        for pk, text in rows.values_list("pk", field):
            masked = safe_text(text)
            if masked != text:
                rows.filter(pk=pk).update(**{field: masked})
    for review in apps.get_model("reviews", "Review").objects.exclude(evidence=[]):
        for cited in review.evidence:
            cited["quote"] = safe_text(cited["quote"])
        review.save(update_fields=["evidence"])


class Migration(migrations.Migration):
    dependencies = [("reviews", "0002_webhook_pause")]

    operations = [migrations.RunPython(mask_again, migrations.RunPython.noop, elidable=True)]
