"""Code that runs ahead of a program. `builder.py` assembles it from the files beside it.

Those files are sent into the sandbox as text, so they import nothing of Workings but
`guest.sql`, which the builder inlines.
"""
