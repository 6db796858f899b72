"""Private: models behind an HTTP API, whether a provider's or the user's own."""
