"""Problems to train on, and the examples collected from them. Read `collecting.py` first."""

from workings.training.examples.choosing import sometimes_right
from workings.training.examples.collecting import REASONS, Collection, collect, found_in
from workings.training.examples.dataset import read_examples
from workings.training.examples.problems import open_for_training, problems_clear_of, read_test_sets
from workings.training.examples.prompts import template_in

__all__ = [
    "REASONS",
    "Collection",
    "collect",
    "found_in",
    "open_for_training",
    "problems_clear_of",
    "read_examples",
    "read_test_sets",
    "sometimes_right",
    "template_in",
]
