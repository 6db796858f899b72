"""Whole columns of numbers, exactly and at NumPy's speed.

A column has few shapes: `$1,250.50` and `$7,100.25` are both `$9,999.99`. One cell of each shape
is parsed, which tells the sign and scale of all the others, whose digits are gathered in bulk.
"""

import math
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from workings.tables.cells import (
    SLICE,
    Column,
    Native,
    distinct_rows,
    in_parallel,
    is_missing,
    is_packed,
    matrix_of,
    text_at,
)
from workings.tables.types.digits import digits_of, shapes_of
from workings.tables.types.floats import nearest_floats
from workings.tables.types.numerals import SURE_POINT, Numeral, parse_numeral

_FLOAT_DIGITS = 15
_PRINTED_DIGITS = 17
_INTEGER_DIGITS = 18
_PRINTED_PLACES = range(7, 23)  # with fewer, 17 digits are an exact amount; 10**23 is no float
_SHAPE_WIDTH = 64
_INFINITIES = {"inf": math.inf, "infinity": math.inf, "∞": math.inf}


@dataclass(frozen=True, slots=True)
class Shape:
    """The first cell of one shape: where it is, what it says, and how many there are like it."""

    index: int
    text: str
    numeral: Numeral | None
    cells: int

    @property
    def infinity(self) -> float | None:
        size = _INFINITIES.get(self.text.lstrip("+-").lower())
        return size and (-size if self.text[0] == "-" else size)

    @property
    def is_odd(self) -> bool:
        return not (self.numeral or self.infinity or is_missing(self.text))

    def is_rare(self, mark: str, most_digits: int) -> bool:
        """Whether its digits can't be gathered: too many, full-width, or with an exponent."""
        if not self.numeral or mark not in self.numeral.places:
            return False
        digits = len(self.numeral.digits)
        return digits > most_digits or sum(map(self.text.count, "0123456789")) != digits


@dataclass(frozen=True, slots=True)
class Numbers:
    """A column that may be numbers: each cell's shape, and its digits as one integer."""

    column: Column
    shapes: list[Shape]
    codes: NDArray[np.unsignedinteger[Any]]
    digits: NDArray[np.int64]

    @property
    def numerals(self) -> list[Numeral]:
        return [shape.numeral for shape in self.shapes if shape.numeral]

    @property
    def marks(self) -> set[str]:
        """The decimal marks under which every number makes sense."""
        return {".", ","}.intersection(*(numeral.places for numeral in self.numerals))

    @property
    def two_ways(self) -> Shape | None:
        """A cell such as 1,234, whose value depends on the mark."""
        for shape in self.shapes:
            if shape.numeral and shape.numeral.is_two_ways:
                return shape
        return None

    def approximate(self, mark: str) -> NDArray[np.float64]:
        """The numbers as floats, with NaN for every other cell."""
        values = self._floats(mark)
        for index in self._rare(mark, _INTEGER_DIGITS):
            values[index] = float(self._exact(index, mark))
        return values

    def decimals(self, mark: str) -> NDArray[Any]:
        """The numbers as floats, or as `Decimal` if a float would change any of them."""
        values = self._floats(mark)
        for index in self._long_floats(mark, values):
            exact = self._exact(index, mark)
            values[index] = near = float(exact)
            if not _holds(near, exact):
                return self._objects(mark, Decimal)
        return values

    def _long_floats(self, mark: str, values: NDArray[np.float64]) -> list[int]:
        """Fill in the rare cells that are floats as programs print them, and return the others."""
        is_rare = np.array([shape.is_rare(mark, _FLOAT_DIGITS) for shape in self.shapes])
        if not is_rare.any():
            return []
        is_long = self._each(mark, lambda each: each.scale(mark) in _PRINTED_PLACES, False)
        is_long &= [not shape.is_rare(mark, _SHAPE_WIDTH) for shape in self.shapes]
        is_long &= self._each(mark, lambda each: each.exponent is None, False)
        divisors = self._divisors(mark)

        def fill(start: int) -> NDArray[np.intp]:
            codes, digits = self.codes[start : start + SLICE], self.digits[start : start + SLICE]
            floats, fit = nearest_floats(digits, divisors.take(codes))
            fit &= is_long.take(codes) & (digits >= 0) & (digits < 10**_PRINTED_DIGITS)
            np.copyto(values[start : start + SLICE], floats, where=fit)
            return start + np.flatnonzero(is_rare.take(codes) & ~fit)

        rare = np.concatenate(list(in_parallel(fill, range(0, len(values), SLICE))))
        if mark != "." or not is_packed(self.column):
            return list(rare.tolist())
        is_short = self._each(mark, lambda each: len(each.digits) <= _FLOAT_DIGITS, False)
        others: list[int] = []
        for part in np.split(rare, range(SLICE, len(rare), SLICE)):
            try:
                values[part] = floats = np.array(list(map(float, self.column[part].tolist())))
            except ValueError:
                others += part.tolist()
                continue
            part = part[
                ~(is_short[self.codes[part]] & (abs(floats) > 1e-300) & np.isfinite(floats))
            ]
            printed = np.array(list(map(repr, values[part].tolist())), "S")
            others += part[printed != self.column[part]].tolist()
        return others

    def integers(self, mark: str) -> Any:
        """The numbers as integers, or None if any has a fraction."""
        if any(shape.infinity for shape in self.shapes):
            return None
        scales = self._each(mark, lambda numeral: numeral.scale(mark), 0)
        values, rare = self.digits, self._rare(mark, _INTEGER_DIGITS)
        if scales.any():
            values, fractions = np.divmod(values, (10 ** scales.clip(0, 18))[self.codes])
            fractions[rare] = 0
            if fractions[self._present()].any():
                return None
        signs = self._each(mark, _sign, 0)
        if rare or (signs < 0).any():
            values = values * signs[self.codes]
        too_long = False
        for index in rare:
            exact = self._exact(index, mark)
            if exact != int(exact):
                return None
            too_long |= exact.copy_abs() >= 2**63
            values[index] = 0 if too_long else int(exact)
        if too_long:
            return self._objects(mark, int)
        if all(shape.numeral or not shape.cells for shape in self.shapes):
            return values
        return pd.arrays.IntegerArray(values, ~self._present())

    def _present(self) -> NDArray[np.bool_]:
        return np.array([bool(shape.numeral) for shape in self.shapes], bool).take(self.codes)

    def _each(self, mark: str, read: Any, otherwise: Any) -> NDArray[Any]:
        numerals = (shape.numeral for shape in self.shapes)
        found = [read(each) if each and mark in each.places else otherwise for each in numerals]
        return np.array(found, type(otherwise))

    def _divisors(self, mark: str) -> NDArray[np.float64]:
        def divisor(numeral: Numeral) -> float:
            return _sign(numeral) * 10.0 ** min(max(numeral.scale(mark), 0), 22)

        return self._each(mark, divisor, math.nan)

    def _floats(self, mark: str) -> NDArray[np.float64]:
        # Both sides of the division are exact as floats, so it rounds as `float(text)` does.
        values: NDArray[np.float64] = self._divisors(mark)[self.codes]
        np.divide(self.digits, values, out=values)
        for code, shape in enumerate(self.shapes):
            if shape.infinity:
                values[self.codes == code] = shape.infinity
        return values

    def _rare(self, mark: str, most_digits: int) -> list[int]:
        """The cells that have to be read one by one."""
        rare = [shape.is_rare(mark, most_digits) for shape in self.shapes]
        return np.flatnonzero(np.array(rare)[self.codes]).tolist() if any(rare) else []

    def _exact(self, index: int, mark: str) -> Decimal:
        numeral = parse_numeral(text_at(self.column, index))
        assert numeral
        return numeral.value(mark)

    def _objects(self, mark: str, kind: type) -> NDArray[Any]:
        values = np.full(len(self.codes), None, object)
        for index, code in enumerate(self.codes.tolist()):
            shape = self.shapes[code]
            if shape.numeral or shape.infinity:
                values[index] = kind(shape.infinity or self._exact(index, mark))
        return values


class _Slice(NamedTuple):
    """Some rows, coded by their own shapes. `cut` has those too long for their shape to show."""

    codes: NDArray[np.uint16]
    firsts: dict[bytes, int]
    counts: list[int]
    cut: list[int]


def scan_numbers(column: Column) -> Numbers:
    """Sort every cell of a column by its shape."""
    digits = np.empty(len(column), np.int64)
    known: dict[bytes | str, int] = {}
    firsts: list[int] = []

    def code_of(shape: bytes | str, index: int) -> int:
        if shape not in known:
            known[shape] = len(firsts)
            firsts.append(index)
        return known[shape]

    def scan(start: int) -> _Slice:
        matrix = matrix_of(_packed(column[start : start + SLICE]))
        shapes, digits[start : start + SLICE] = shapes_of(matrix), digits_of(matrix)
        codes, first = distinct_rows(shapes)
        cut = np.flatnonzero(matrix[:, -1]).tolist() if matrix.shape[1] == _SHAPE_WIDTH else []
        rows = {shapes[at].tobytes().rstrip(b"\0"): start + at for at in first}
        return _Slice(codes.astype(np.uint16), rows, np.bincount(codes).tolist(), cut)

    starts, parts, counts = range(0, len(column), SLICE), [], Counter[int]()
    for start, part in zip(starts, in_parallel(scan, starts), strict=True):
        found = [code_of(shape, index) for shape, index in part.firsts.items()]
        counts.update(dict(zip(found, part.counts, strict=True)))
        codes = np.array(found, np.min_scalar_type(len(firsts) + len(part.cut))).take(part.codes)
        for at in part.cut:  # a cell that was cut short is a shape of its own
            counts[int(codes[at])] -= 1
            codes[at] = code = code_of(text_at(column, start + at), start + at)
            counts[code] += 1
        parts.append(codes)
    codes = np.concatenate(parts or [np.empty(0, np.uint8)])
    texts = [text_at(column, index) for index in firsts]
    described = zip(
        firsts,
        texts,
        map(parse_numeral, texts),
        map(counts.__getitem__, range(len(firsts))),
        strict=True,
    )
    return Numbers(column, [Shape(*each) for each in described], codes, digits)


def _holds(near: float, exact: Decimal) -> bool:
    """Whether the float is the number, or is what was printed at length: 89.98999999999999."""
    if Decimal(repr(near)) == exact:
        return True
    _, digits, exponent = exact.as_tuple()
    is_print = len(digits) <= 17 and int(exponent) < -6
    return is_print and Decimal(f"{near:.{len(digits)}g}") == exact


def _sign(numeral: Numeral) -> int:
    return -1 if numeral.negative else 1


def _packed(column: Column) -> Column:
    if is_packed(column):
        return column
    cells = (cell.replace(".", SURE_POINT) if type(cell) is Native else cell for cell in column)
    return np.array([cell.encode(errors="replace")[:_SHAPE_WIDTH] for cell in cells], "S")
