"""What a running server keeps between requests. Read `service.py` first."""
