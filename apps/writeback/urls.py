from django.urls import path

from apps.writeback.views import changes, stores

app_name = "writeback"

urlpatterns = [
    path("sources/new/", stores.new_store, name="new_store"),
    path("sources/<int:source_id>/changes/", changes.changes, name="changes"),
    path("sources/changes/<int:change_id>/", changes.change, name="change"),
    path("sessions/<int:session_id>/save-as/", stores.save_as, name="save_as"),
]
