"""Private: the guards that Linux puts between a program and the host."""
