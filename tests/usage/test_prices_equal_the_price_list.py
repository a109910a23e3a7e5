from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers

from apps.core.times import to_ms
from apps.stores.records import Tokens
from apps.usage.catalogue import listed_tariff

MOMENTS = [datetime(2025, 2, 1, 3, tzinfo=UTC), datetime(2026, 9, 1, 0, 30, tzinfo=UTC)]
MOMENTS += [datetime(2026, 9, 1, hour, tzinfo=UTC) for hour in (7, 20)]
SMALL, LARGE = Tokens(1_234, 567, 20_000, 3_000, 1_000), Tokens(5_000, 900, 250_000, 30_000, 10_000)


def list_price(tokens, model, provider, moment, context=None, **more):
    usage = Usage(
        input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        cache_write_1h_tokens=tokens.cache_write_1h,
        **more,
    )
    price = calc_price(usage, model, provider_id=provider, genai_request_timestamp=moment, price_context=context)
    return float(price.total_price) * 1e6


@pytest.mark.parametrize("provider_id", ["anthropic", "openai", "google", "deepseek", "x-ai"])
def test_every_model_costs_what_the_library_says_at_any_size_date_and_hour(provider_id):
    [provider] = [each for each in providers if each.id == provider_id]
    compared = 0
    for model in provider.models:
        tariff = listed_tariff(f"{provider_id}/{model.id}")
        if not tariff or tariff.listed_as != f"{provider_id}/{model.id}" or not model.is_match(model.id):
            continue
        for moment in MOMENTS if len(tariff.periods) > 1 else MOMENTS[:1]:
            for tokens in (SMALL, LARGE):
                estimate = tariff.estimate(tokens, to_ms(moment))
                assert estimate.total == pytest.approx(list_price(tokens, model.id, provider_id, moment), abs=0.501)
                assert sum(filter(None, estimate[1:])) == estimate.total
                compared += 1
    assert compared > len(provider.models) / 2


@pytest.mark.parametrize(
    ("name", "listed_as"),
    [
        ("openai/gpt-4o", "openai/gpt-4o"),
        ("anthropic/claude-sonnet-4.5", "anthropic/claude-sonnet-4-5"),
        ("Claude-Sonnet-4-5-20250929[1m]", "anthropic/claude-sonnet-4-5"),
        ("our-gateway/gpt-4o", "openai/gpt-4o"),
        ("glm-4.6", "zai/GLM-4.6"),
        ("zhipuai/glm-5", "zhipuai/GLM-5"),
        ("models/gemini-2.5-pro", "google/gemini-2.5-pro"),
        ("openrouter/anthropic/claude-sonnet-4.5", "openrouter/anthropic/claude-sonnet-4.5"),
    ],
)
def test_a_model_is_found_under_the_names_that_agents_give_it(name, listed_as):
    assert listed_tariff(name).listed_as == listed_as


@pytest.mark.parametrize("name", ["", "large-1", "ollama/deepseek-r1", "deepseek-r1:14b", "mistral-7b.Q4.gguf", "/"])
def test_unknown_and_local_models_have_no_price(name):
    assert listed_tariff(name) is None


def test_the_higher_tier_starts_above_its_threshold_and_not_for_a_sum_of_requests():
    tariff = listed_tariff("gemini-2.5-pro")
    assert tariff.estimate(Tokens(200_000, 0), to_ms(MOMENTS[0])).total == 250_000
    assert tariff.estimate(Tokens(200_002, 0), to_ms(MOMENTS[0])).total == 500_005
    assert tariff.estimate(Tokens(400_000, 0), to_ms(MOMENTS[0]), summed=True).total == 500_000


@pytest.mark.parametrize(
    ("provider_id", "tier", "context"),
    [
        ("anthropic", "fast", {"speed": "fast"}),
        ("anthropic", "batch", {"processing": "batch"}),
        ("openai", "priority", {"service_tier": "priority"}),
        ("openai", "flex", {"service_tier": "flex"}),
    ],
)
def test_service_tiers_and_searches_cost_what_the_library_says(provider_id, tier, context):
    [provider] = [each for each in providers if each.id == provider_id]
    compared = 0
    for model in provider.models:
        tariff = listed_tariff(f"{provider_id}/{model.id}", tier)
        if not tariff or tariff.listed_as != f"{provider_id}/{model.id}":
            continue
        for moment in (datetime(2026, 11, 1, tzinfo=UTC), datetime(2026, 12, 25, tzinfo=UTC)):
            if estimate := tariff.estimate(LARGE, to_ms(moment), searches=3):
                expected = list_price(LARGE, model.id, provider_id, moment, context, web_searches=3)
                assert estimate.total == pytest.approx(expected, abs=0.501)
                compared += 1
    assert compared >= 6
