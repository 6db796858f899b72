"""The probes that compare a query with the words of its question."""
