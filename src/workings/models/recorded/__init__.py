"""Private: saved replies that stand in for a model."""
