"""Tests, for pytest, that your own sandbox backend must pass. See `docs/guides/extending.md`."""

import pytest

pytest.register_assert_rewrite("workings.testing.backends")  # so that a failure shows its values

from workings.testing.backends import BackendSuite  # noqa: E402

__all__ = ["BackendSuite"]
