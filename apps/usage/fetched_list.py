"""The price list that an admin has fetched. It is in the database, so that every process and backup has it."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from apps.lib.errors import Refusal
from apps.lib.hashing import digest
from apps.lib.packing import pack, unpack
from apps.usage import catalogue
from apps.usage.models import FetchedList
from apps.usage.tariffs import MAX_RATE_DOLLARS

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot


def version() -> str:
    """Name the lists in use. A stored price that was looked up under another name is looked up again."""
    fetched = FetchedList.objects.values_list("digest", flat=True).first()
    return f"{catalogue.version()} {catalogue.READING} {fetched or ''}".strip()


def in_use() -> "DataSnapshot | None":
    """Return the fetched list, unless there is none or an upgrade has brought a newer one."""
    stored = FetchedList.objects.first()
    if not stored:
        return None
    return _unless_overtaken(bytes(stored.packed), stored.library_version != catalogue.version())


def check(data: bytes) -> "DataSnapshot":
    """Read a list, and refuse one that is damaged or older than the bundled one."""
    try:
        snapshot = _parse(data)
        _check_rates(snapshot)
    except ImportError:
        raise
    except Exception:  # The library lets errors of many kinds through.
        raise Refusal("That is not a price list of genai-prices, or it is damaged.") from None
    if _lead(snapshot) < 0:
        raise Refusal(f"That price list is older than the one in genai-prices {catalogue.version()}, or incomplete.")
    return snapshot


def store(data: bytes) -> None:
    """Keep a list that has passed `check`."""
    FetchedList.objects.all().delete()
    FetchedList.objects.create(packed=pack(data), digest=digest(data), library_version=catalogue.version())


def drop_if_overtaken() -> None:
    if not in_use():
        FetchedList.objects.all().delete()


@lru_cache(maxsize=1)
def _unless_overtaken(packed: bytes, is_upgraded: bool) -> "DataSnapshot | None":
    try:
        snapshot = check(unpack(packed))
    except Refusal:
        return None
    if is_upgraded and _lead(snapshot) == 0:
        return None
    return snapshot


def _parse(data: bytes) -> "DataSnapshot":
    # The library's public way in is a download of its own, which takes neither a file nor our certificates.
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import _providers_from_raw

    providers = json.loads(data)
    if isinstance(providers, dict):
        providers = providers["providers"]
    for provider in providers:
        provider.pop("extractors", None)  # They read providers' responses, and may name units that are new.
    return DataSnapshot(_providers_from_raw(providers), from_auto_update=True)


def _check_rates(snapshot: "DataSnapshot") -> None:
    """Raise an error unless every model can be matched, and has rates that could be real."""
    for provider in snapshot.providers:
        for clause in filter(None, [provider.model_match, provider.provider_match]):
            clause.is_match("")
        for model in provider.models:
            model.is_match("")
            prices = [each.prices for each in catalogue.dated_prices(model)]
            prices += [each.prices for each in model.price_variants or []]
            for price in prices:
                if not all(rates.are_within(MAX_RATE_DOLLARS) for rates in catalogue.rates_of(price)):
                    raise ValueError(model.id)


def _lead(snapshot: "DataSnapshot") -> int:
    """Count how many more models and changes of price a list knows than the bundled one. Lists carry no date."""
    return len(_known(snapshot)) - len(_known(catalogue.bundled()))


def _known(snapshot: "DataSnapshot") -> set[tuple[str, str, Any]]:
    known = set()
    for provider in snapshot.providers:
        for model in provider.models:
            for dated in catalogue.dated_prices(model):
                known.add((provider.id, model.id, getattr(dated.constraint, "start_date", None)))
    return known
