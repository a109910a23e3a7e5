from django.urls import path

from apps.findings.views import changing, finding, listing, watches

app_name = "findings"
urlpatterns = [
    path("findings/", listing.finding_list, name="list"),
    path("findings/new/", watches.new_watch, name="new_watch"),
    path("findings/<int:finding_id>/", finding.finding, name="finding"),
    path("findings/<int:finding_id>/occurrences/", finding.occurrences, name="occurrences"),
    path("findings/<int:finding_id>/prompt/", finding.prompt, name="prompt"),
    path("findings/<int:finding_id>/state/", changing.set_state, name="set_state"),
    path("findings/<int:finding_id>/assign/", changing.assign, name="assign"),
    path("findings/<int:finding_id>/comments/", changing.add_comment, name="add_comment"),
    path("findings/<int:finding_id>/comments/<int:comment_id>/delete/", changing.delete_comment, name="delete_comment"),
    path("findings/<int:finding_id>/merge/", changing.merge, name="merge"),
    path("findings/<int:finding_id>/merged/<int:part_id>/undo/", changing.unmerge, name="unmerge"),
    path("findings/<int:finding_id>/delete/", watches.delete_watch, name="delete_watch"),
]
