"""The built-in prompts, as `STRATEGY/FAMILY.txt`. `selection.py` chooses among them."""
