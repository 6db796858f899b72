"""`python -m workings.cli`."""

from workings.cli import main

main()
