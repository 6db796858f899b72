"""Private: real Python on macOS, under the system's own sandbox."""

from workings.sandbox.backends.seatbelt.backend import SeatbeltBackend

__all__ = ["SeatbeltBackend"]
