"""Private: writing a value as text, as JSON and its kin, as a table, or into a template."""
