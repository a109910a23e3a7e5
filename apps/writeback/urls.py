from django.urls import path

from apps.writeback.views import changes, crabtalk, stores, threads

app_name = "writeback"

urlpatterns = [
    path("sources/new/", stores.new_store, name="new_store"),
    path("sources/<int:source_id>/changes/", changes.changes, name="changes"),
    path("sources/<int:source_id>/threads/", threads.thread_list, name="threads"),
    path("sources/changes/<int:change_id>/", changes.change, name="change"),
    path("sessions/<int:session_id>/save-as/", stores.save_as, name="save_as"),
    path("sessions/<int:session_id>/meta/", crabtalk.edit_meta, name="edit_meta"),
    path("sessions/<int:session_id>/delete/", crabtalk.delete_session, name="delete_session"),
    path("sessions/<int:session_id>/thread/copy/", threads.copy, name="copy_thread"),
    path("sessions/<int:session_id>/thread/delete/", threads.delete, name="delete_thread"),
    path("sessions/<int:session_id>/thread/delete-checkpoints/", threads.delete_checkpoints, name="delete_checkpoints"),
    path("sessions/<int:session_id>/thread/prune/", threads.prune, name="prune"),
]
