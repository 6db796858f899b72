"""Models that run their own code at the provider. Read `base.py` first."""
