from typing import Annotated, Any, Literal

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.core.limits import WITHOUT_NUL
from apps.core.paging import Page, Paging, page_of_list
from apps.usage import repricing
from apps.usage.price_list import model_prices
from apps.usage.report import daily_budget
from apps.usage.scope import Scope, Text

router = Router(tags=["Prices"])

Rate = Annotated[int, Field(ge=0, le=repricing.MAX_RATE_DOLLARS * 1_000_000, strict=True)]
ModelName = Annotated[str, Field(min_length=1, max_length=500, pattern=WITHOUT_NUL)]


class RatesIn(Schema):
    input: Rate
    output: Rate
    cache_read: Rate | None = Field(None, description="As `input` if null.")
    cache_write: Rate | None = Field(None, description="As `input` if null.")
    cache_write_1h: Rate | None = Field(None, description="As `cache_write` if null.")


class PriceIn(Schema):
    model: ModelName
    microdollars_per_million: RatesIn


class PriceOut(Schema):
    model: str
    origin: Literal["admin", "list"] | None = Field(description="Null for an unpriced model.")
    listed_as: str | None
    varies: bool = Field(description="With the context's size, the date or the hour.")
    microdollars_per_million: dict[str, int] | None = Field(description="Today's, for a short context.")
    requests: int
    unpriced_requests: int


class BudgetInOut(Schema):
    daily_microdollars: int | None = Field(gt=0, le=repricing.MAX_BUDGET_DOLLARS * 1_000_000, strict=True)


@router.get("/prices", response=Page[PriceOut])
def list_prices(request: SignedInRequest, paging: Query[Paging]) -> Any:
    return page_of_list(model_prices(Scope.whole(request.user)), paging)


@router.put("/prices", response=PriceOut)
def set_price(request: SignedInRequest, price: PriceIn) -> Any:
    """For admins. All of the model's history is repriced before this answers."""
    repriced = repricing.set_price(request.user, price.model, **price.microdollars_per_million.model_dump())
    prices = model_prices(Scope.whole(request.user))
    return next(each for each in prices if each.model == repriced.model)


@router.delete("/prices", response={204: None})
def remove_price(request: SignedInRequest, model: Text) -> Any:
    """For admins. The model goes back to its list price, or to none."""
    repricing.remove_price(request.user, model)
    return Status(204, None)


@router.get("/budget", response=BudgetInOut)
def get_budget(request: SignedInRequest) -> Any:
    return {"daily_microdollars": daily_budget()}


@router.put("/budget", response=BudgetInOut)
def set_budget(request: SignedInRequest, budget: BudgetInOut) -> Any:
    """For admins. Null removes it."""
    repricing.set_budget(request.user, budget.daily_microdollars)
    return budget
