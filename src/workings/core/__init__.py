"""Private: the records, Protocols, settings and errors that every other package shares."""
