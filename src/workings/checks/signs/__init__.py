"""Private: one kind of sign a file. Each has `find(case)`, which yields the signs that it sees."""

from workings.checks.signs import apis, typed_in, unused

FINDERS = tuple(module.find for module in (apis, typed_in, unused))
