"""Private: deciding whether two answers are the same.

`compare` and what it imports do bounded text work with the standard library, and the host uses
them for its fast path. `entry`, `algebra`, `regions` and `expressions` use SymPy, and run in the
sandbox only.
"""
