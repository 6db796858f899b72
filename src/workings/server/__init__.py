"""Private: the HTTP service. Its routes are public, and `docs/service.md` describes them."""
