from datetime import date
from typing import Annotated, Any, Literal

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.core.limits import WITHOUT_NUL
from apps.core.paging import Page, Paging, page_of_list
from apps.usage import refreshing, repricing
from apps.usage.price_list import model_prices
from apps.usage.report import daily_budget
from apps.usage.scope import Scope, Text
from apps.usage.tariffs import MAX_RATE_DOLLARS

router = Router(tags=["Prices"])

Rate = Annotated[int, Field(ge=0, le=MAX_RATE_DOLLARS * 1_000_000, strict=True)]
ModelName = Annotated[str, Field(min_length=1, max_length=500, pattern=WITHOUT_NUL)]
TIER = "A service tier such as `fast`, `priority`, `flex` or `batch`. Empty for the standard one."


class RatesIn(Schema):
    input: Rate
    output: Rate
    cache_read: Rate | None = Field(None, description="As `input` if null.")
    cache_write: Rate | None = Field(None, description="As `input` if null.")
    cache_write_1h: Rate | None = Field(None, description="As `cache_write` if null.")


class PriceIn(Schema):
    model: ModelName
    tier: str = Field("", max_length=32, pattern=WITHOUT_NUL, description=TIER)
    microdollars_per_million: RatesIn


class PriceOut(Schema):
    model: str
    tier: str = Field(description=TIER)
    origin: Literal["admin", "list"] | None = Field(description="Null for an unpriced model.")
    listed_as: str | None
    varies: bool = Field(description="With the context's size, the date or the hour.")
    microdollars_per_million: dict[str, int] | None = Field(description="Today's, for a short context.")
    known_from: date | None = Field(description="Set where the list has no price for earlier requests.")
    web_search_microdollars: int | None = Field(description="The fee for one search.")
    requests: int
    unpriced_requests: int


class RefreshedOut(Schema):
    listed_models: int
    repriced_requests: int


class BudgetInOut(Schema):
    daily_microdollars: int | None = Field(gt=0, le=repricing.MAX_BUDGET_DOLLARS * 1_000_000, strict=True)


@router.get("/prices", response=Page[PriceOut])
def list_prices(request: SignedInRequest, paging: Query[Paging]) -> Any:
    return page_of_list(model_prices(Scope.whole(request.user)), paging)


@router.put("/prices", response=PriceOut)
def set_price(request: SignedInRequest, price: PriceIn) -> Any:
    """For admins. All of the model's history is repriced before this answers."""
    repriced = repricing.set_price(request.user, price.model, price.tier, **price.microdollars_per_million.model_dump())
    prices = model_prices(Scope.whole(request.user))
    return next(each for each in prices if each.service == repriced.service)


@router.delete("/prices", response={204: None})
def remove_price(request: SignedInRequest, model: Text, tier: Text = "") -> Any:
    """For admins. The model goes back to its list price, or to none."""
    repricing.remove_price(request.user, model, tier)
    return Status(204, None)


@router.post("/prices/refresh", response=RefreshedOut)
def refresh_prices(request: SignedInRequest) -> Any:
    """For admins. Fetches the newest list and reprices history; 422 if that fails, and nothing changes."""
    return refreshing.refresh_prices(request.user)._asdict()


@router.get("/budget", response=BudgetInOut)
def get_budget(request: SignedInRequest) -> Any:
    return {"daily_microdollars": daily_budget()}


@router.put("/budget", response=BudgetInOut)
def set_budget(request: SignedInRequest, budget: BudgetInOut) -> Any:
    """For admins. Null removes it."""
    repricing.set_budget(request.user, budget.daily_microdollars)
    return budget
