from apps.accounts.credentials import create_token
from tests.support.client import Client


class Api:
    """The JSON API as one person's script sees it."""

    def __init__(self, user):
        self.client = Client(headers={"Authorization": f"Bearer {create_token(user)}"}, enforce_csrf_checks=True)

    def call(self, method, route, body=None, **query):
        send = getattr(self.client, method.lower())
        if method == "GET":
            return send(f"/api/v1{route}", query)
        return send(f"/api/v1{route}", body, content_type="application/json", query_params=query)

    def get(self, route, **query):
        response = self.call("GET", route, **query)
        assert response.status_code == 200, response.content
        return response.json()

    def items(self, route, **query):
        page = self.get(route, **query)
        items = page["items"]
        while page["next"]:
            page = self.get(route, cursor=page["next"], **query)
            items += page["items"]
        return items
