"""Code that runs ahead of a program. It is sent as text, and needs nothing of Workings."""
