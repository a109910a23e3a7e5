import pytest
from django.db.models import Q
from django.utils.functional import SimpleLazyObject

from apps.accounts.credentials import create_token
from apps.accounts.models import ApiToken, User
from apps.core.precompiled import precompiled


def tokens(user, label):
    return ApiToken.objects.filter(Q(user=user) | Q(label=label), revoked_at=None).select_related("user").order_by("pk")


def test_a_precompiled_query_answers_as_the_query_does_for_any_arguments(admin, viewer, django_assert_num_queries):
    quickly = precompiled(tokens)
    for user, label in [(admin, "ci"), (viewer, "ci"), (viewer, "it's 100%s")]:
        create_token(user, label)
        for asked in [(admin, ""), (SimpleLazyObject(lambda: viewer), "ci"), (admin, label)]:
            expected = [(each.pk, each.created_at, each.user.username) for each in tokens(*asked)]
            with django_assert_num_queries(1):
                assert [(each.pk, each.created_at, each.user.username) for each in quickly(*asked)] == expected


def test_it_gives_values_too(admin, viewer):
    names = precompiled(lambda pk: User.objects.filter(pk__gte=pk).order_by("pk").values_list("username", flat=True))

    assert [names(admin.pk), names(viewer.pk)] == [["admin", "viewer"], ["viewer"]]


def test_a_query_that_works_on_its_argument_is_refused(db):
    with pytest.raises(TypeError, match="cannot be precompiled"):
        precompiled(lambda pk: User.objects.filter(pk=pk + 1))(1)


def test_what_no_database_can_hold_finds_nothing(admin):
    named = precompiled(lambda pk, name: User.objects.filter(pk=pk, username=name))

    assert [named(admin.pk, "admin"), named(10**30, "admin"), named(admin.pk, "ad\0min")] == [[admin], [], []]
