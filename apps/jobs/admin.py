"""Takes the task library's table out of the management tables. Failures show under Sources."""

from django.contrib import admin
from django_tasks_db import admin as tasks_admin  # noqa: F401  Importing it is what registers the table.
from django_tasks_db.models import DBTaskResult

admin.site.unregister(DBTaskResult)
