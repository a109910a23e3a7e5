from django.urls import path

from apps.repositories import views

app_name = "repositories"
urlpatterns = [
    path("sources/add-repository/", views.add, name="add"),
    path("commits/", views.commits, name="commits"),
    path("commits/<str:sha>/", views.commit, name="commit"),
    path("pulls/<path:remote>/<int:number>/", views.pull, name="pull"),
]
