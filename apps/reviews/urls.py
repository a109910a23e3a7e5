from django.urls import path

from apps.reviews.views import comments, handover, inbox, live, queues, renaming, scoring, webhook

app_name = "reviews"
urlpatterns = [
    path("sessions/<int:session_id>/comments/", comments.session_comments, name="comments"),
    path("sessions/<int:session_id>/review/", handover.change_session, name="change_session"),
    path("sessions/<int:session_id>/rename/", renaming.rename_session, name="rename_session"),
    path("sessions/<int:session_id>/review/news/", live.review_news, name="news"),
    path("threads/<int:thread_id>/", comments.thread, name="thread"),
    path("review/", inbox.inbox, name="inbox"),
    path("review/dismiss/", inbox.dismiss, name="dismiss"),
    path("review/hand-on/", inbox.hand_on, name="hand_on"),
    path("review/bulk/", handover.change_ticked, name="bulk"),
    path("review/filters/", handover.save_filter, name="save_filter"),
    path("review/filters/<int:filter_id>/delete/", handover.delete_filter, name="delete_filter"),
    path("review/queues/new/", queues.new_queue, name="new_queue"),
    path("review/queues/<int:queue_id>/", queues.queue, name="queue"),
    path("review/queues/<int:queue_id>/edit/", queues.edit_queue, name="edit_queue"),
    path("review/queues/<int:queue_id>/refill/", queues.refill, name="refill_queue"),
    path("review/queues/<int:queue_id>/delete/", queues.delete_queue, name="delete_queue"),
    path("review/queues/<int:queue_id>/next/", scoring.take_next, name="next"),
    path("review/queues/<int:queue_id>/sessions/<int:session_id>/", scoring.save_review, name="save_review"),
    path("review/webhook/", webhook.settings, name="webhook"),
]
