"""What a reply cost, by the list that the package genai-prices carries. Nothing is fetched."""

from workings.core.chat import Usage


def cost_of(usage: Usage, model: str, url: str, service_tier: str | None = None) -> float | None:
    """Dollars at list price, or None if it is not known.

    The provider is told by its address, since another server may charge anything for the same name.
    """
    if not (usage.input_tokens or usage.output_tokens):  # the server did not count them
        return None
    import genai_prices

    try:
        tokens = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        context = {"service_tier": service_tier} if service_tier else None
        price = genai_prices.calc_price(tokens, model, provider_api_url=url, price_context=context)
    except (LookupError, ValueError):  # not listed, or counts that contradict each other
        return None
    return float(price.total_price)
