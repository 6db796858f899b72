"""The probes that compare a program with the words of its question."""
