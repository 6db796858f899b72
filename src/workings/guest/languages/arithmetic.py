"""Tells from its bytecode that a Python program is plain arithmetic, which can leave no trace.

Such a program has no imports, attributes, classes, generators or exception handlers. It can reach
only its own values and the functions below, and all of it is gone once its names are dropped. So
these programs, and no others, may follow one another in one confined process, and skip the fork.
"""

import builtins
import opcode
from collections.abc import Iterable
from types import CodeType

_FUNCTIONS = """
    abs all any bool divmod enumerate float int len list max min pow print range reversed round set
    sorted sum tuple zip
"""
# Of Python 3.11 to 3.14. An operation that is not here only sends its program to a new process.
_OPERATIONS = """
    CACHE NOP RESUME EXTENDED_ARG NOT_TAKEN POP_TOP PUSH_NULL COPY SWAP
    LOAD_CONST LOAD_SMALL_INT LOAD_NAME STORE_NAME LOAD_GLOBAL LOAD_FAST LOAD_FAST_CHECK STORE_FAST
    LOAD_FAST_LOAD_FAST STORE_FAST_LOAD_FAST STORE_FAST_STORE_FAST LOAD_FAST_BORROW
    LOAD_FAST_BORROW_LOAD_FAST_BORROW
    BINARY_OP UNARY_NEGATIVE UNARY_POSITIVE UNARY_NOT COMPARE_OP CONTAINS_OP IS_OP TO_BOOL
    BUILD_LIST BUILD_TUPLE BUILD_MAP BUILD_CONST_KEY_MAP BUILD_SLICE LIST_APPEND LIST_EXTEND
    BINARY_SUBSCR BINARY_SLICE STORE_SUBSCR UNPACK_SEQUENCE
    BUILD_STRING FORMAT_VALUE FORMAT_SIMPLE FORMAT_WITH_SPEC
    GET_ITER FOR_ITER END_FOR POP_ITER JUMP_FORWARD JUMP_BACKWARD POP_JUMP_IF_TRUE POP_JUMP_IF_FALSE
    POP_JUMP_FORWARD_IF_TRUE POP_JUMP_FORWARD_IF_FALSE POP_JUMP_BACKWARD_IF_TRUE
    POP_JUMP_BACKWARD_IF_FALSE JUMP_IF_TRUE_OR_POP JUMP_IF_FALSE_OR_POP
    MAKE_FUNCTION PRECALL CALL CALL_KW KW_NAMES RETURN_VALUE RETURN_CONST
"""
_ALLOWED = bytes(opcode.opmap[name] for name in _OPERATIONS.split() if name in opcode.opmap)
_FORBIDDEN_NAMES = frozenset({*dir(builtins), "__builtins__", "exit", "quit"}).difference(
    _FUNCTIONS.split(), ["__doc__"]
)


def is_plain(codes: Iterable[CodeType]) -> bool:
    """Whether these, which must include every nested function's code, are plain arithmetic."""
    return all(
        not code.co_code[::2].translate(None, _ALLOWED)
        and _FORBIDDEN_NAMES.isdisjoint(code.co_names)
        for code in codes
    )
