"""Source that exported scripts carry in place of Workings. It imports nothing of ours.

It shares a namespace with the program, so its names start with `_` and its imports are local.
"""
