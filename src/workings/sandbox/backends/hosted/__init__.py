"""Private: backends that send the guest's code and a job to a service, and get a result.

Read `backend.py` first. Each service is one file, which only has to evaluate a Python expression.
"""
