"""The strategy that uses a provider's code interpreter. Read `strategy.py` first."""
