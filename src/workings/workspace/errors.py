"""The ways in which a workspace refuses."""

from workings.core.errors import UsageError


class NotFoundError(UsageError):
    """There is no such analysis, file or answer."""


class ConflictError(UsageError):
    """Another tab or server is at work on the same thing."""


class LimitError(UsageError):
    """An analysis or the workspace holds as much as it may."""


class StorageError(UsageError):
    """The workspace's folder can't be used."""


class NoSpaceError(StorageError):
    """The disk is full. What was stored before is whole."""
