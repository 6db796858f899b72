"""Flags that several commands share, and their conversion to library arguments."""
