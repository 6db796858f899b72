"""Compiled languages: one confined run builds a program, and another runs it. Read `builder.py`."""

from workings.sandbox.compilers.builder import Builder
from workings.sandbox.compilers.toolchains import Stage

__all__ = ["Builder", "Stage"]
