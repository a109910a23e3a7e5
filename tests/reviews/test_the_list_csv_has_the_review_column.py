import csv
import io

from apps.reviews.models import Assignment
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


def test_the_session_list_s_csv_says_who_is_assigned(signed_in, admin, store):
    Transcript(store).prompt("Go")
    session = import_store(store, owner=admin).sessions.get()
    Assignment.objects.create(session=session, assignee=admin, assigned_by=admin)

    [row] = csv.DictReader(io.StringIO(signed_in.get("/sessions.csv").getvalue().decode("utf-8-sig")))

    assert (row["verdict"], row["assignee"], row["comments"]) == ("", "admin", "0")
