"""The HTTP layer: access, errors, and the shapes of requests and responses."""
