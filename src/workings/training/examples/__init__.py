"""Problems to train on, and the examples collected from them. Read `collecting.py` first."""
