"""Private: finding the reasoning, the code and the stated answer in a model's reply.

Read `programs.py` first.
"""

from workings.replies.equations import compile_equations
from workings.replies.fences import blocks
from workings.replies.figures import FIGURE, is_miscopy, number_or_text
from workings.replies.programs import (
    code_blocks,
    find_program,
    first_cell,
    has_whole_program,
    plain_lines,
)
from workings.replies.python import bound_names, needed_names, prints_in_a_loop
from workings.replies.reasoning import split_reasoning
from workings.replies.stated import is_prose, last_formula, marked_answer, stated_answer

__all__ = [
    "FIGURE",
    "blocks",
    "bound_names",
    "code_blocks",
    "compile_equations",
    "find_program",
    "first_cell",
    "has_whole_program",
    "is_miscopy",
    "is_prose",
    "last_formula",
    "marked_answer",
    "needed_names",
    "number_or_text",
    "plain_lines",
    "prints_in_a_loop",
    "split_reasoning",
    "stated_answer",
]
