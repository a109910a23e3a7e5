from datetime import datetime
from typing import Any

from ninja import Field, Router, Schema, Status

from apps.accounts.access import SignedInRequest, require_admin
from apps.reviews import webhook
from apps.reviews.models import Event

router = Router(tags=["Webhook"])


class WebhookIn(Schema):
    url: str


class WebhookChange(Schema):
    weekly_overview: bool


class DeliveryOut(Schema):
    event: Event
    created_at: datetime
    attempts: int
    due_at: datetime | None = Field(description="Null once it is sent or given up.")
    error: str = Field(description="Of the last attempt.")


class WebhookOut(Schema):
    host: str | None = Field(description="The rest of the address is never shown.")
    weekly_overview: bool = Field(description="Whether last week's overview is posted every Monday.")
    deliveries: list[DeliveryOut] = Field(description="The latest 20.")


@router.get("/webhook", response=WebhookOut)
def get_webhook(request: SignedInRequest) -> dict[str, Any]:
    require_admin(request.user)
    return {
        "host": webhook.webhook_host(),
        "weekly_overview": webhook.posts_weekly_overview(),
        "deliveries": webhook.latest_deliveries(),
    }


@router.put("/webhook", response=WebhookOut)
def set_webhook(request: SignedInRequest, body: WebhookIn) -> dict[str, Any]:
    webhook.set_webhook(body.url, by=request.user)
    return get_webhook(request)


@router.patch("/webhook", response=WebhookOut)
def change_webhook(request: SignedInRequest, body: WebhookChange) -> dict[str, Any]:
    webhook.set_weekly_overview(body.weekly_overview, by=request.user)
    return get_webhook(request)


@router.delete("/webhook", response={204: None})
def remove_webhook(request: SignedInRequest) -> Status[None]:
    webhook.remove_webhook(by=request.user)
    return Status(204, None)


@router.post("/webhook/test", response={202: None})
def test_webhook(request: SignedInRequest) -> Status[None]:
    webhook.send_test(by=request.user)
    return Status(202, None)
