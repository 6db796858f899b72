"""Private: a question's tables, files and databases, as a program and a model see them."""

from workings.sources.sources import Sources, open_sources

__all__ = ["Sources", "open_sources"]
