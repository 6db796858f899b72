"""Private: the code that runs inside the sandbox.

It imports nothing of the host side, and itself only relatively, so that the folder works alone
under any interpreter. The host shares its value codec.
"""
