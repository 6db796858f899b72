"""Documents: their text (`reading.py`), and the part of it that a model is shown (`search.py`)."""
