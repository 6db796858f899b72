"""The function that the lambda backend invokes.

It evaluates what it is sent, which brings the sandbox's own code with it. So one deployment serves
every release of Workings, and whoever may invoke it can act with its role. Give that no rights.
"""


def handler(event, context):
    return eval(event["expression"], {})
