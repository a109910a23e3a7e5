from django.urls import path

from apps.chats.views import chat, listing, stores

app_name = "chats"

urlpatterns = [
    path("chats/", listing.chat_list, name="list"),
    path("chats/new/", chat.new, name="new"),
    path("chats/import/", stores.import_file, name="import"),
    path("chats/stores/<int:source_id>/wipe/", stores.wipe, name="wipe"),
    path("chats/<int:session_id>/rename/", chat.rename, name="rename"),
    path("chats/<int:session_id>/move/", chat.move, name="move"),
    path("chats/<int:session_id>/add-message/", chat.add_message, name="add_message"),
    path("chats/<int:session_id>/delete/", chat.delete, name="delete"),
]
