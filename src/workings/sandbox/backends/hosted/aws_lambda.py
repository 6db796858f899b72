"""An AWS Lambda function, deployed from `deploy/lambda`."""

import asyncio
import json
import os
from typing import Any

from workings.core.errors import SandboxUnavailableError, UsageError, import_extra
from workings.sandbox.backends.hosted.backend import HostedBackend
from workings.sandbox.backends.hosted.service import Connection, ServiceLimitError, quoted

_MOST_BYTES = 6 * 2**20  # of a request, and of a reply
_MOST_SECONDS = 900


class LambdaBackend(HostedBackend):
    """Invokes `WORKINGS_LAMBDA_FUNCTION`, with the region and credentials that boto3 finds."""

    name = "lambda"
    gaps = (
        "Programs and their data go to AWS, whose own isolation is not checked.",
        "A warm function serves one program after another, from everyone who may invoke it.",
    )

    async def connect(self) -> Connection:
        function = os.environ.get("WORKINGS_LAMBDA_FUNCTION")
        if not function:
            raise UsageError(
                "The lambda backend needs a function. Deploy one as "
                "docs/reference/backends.md says, and "
                "put its name in WORKINGS_LAMBDA_FUNCTION."
            )
        return await asyncio.to_thread(_Function, function)


class _Function:
    def __init__(self, name: str) -> None:
        boto3 = import_extra("boto3", extra="lambda", purpose="The lambda backend")
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError

        self._name, self._errors = name, (BotoCoreError, ClientError)
        config = Config(retries={"total_max_attempts": 1}, read_timeout=_MOST_SECONDS + 10)
        try:
            self._client = boto3.Session().client("lambda", config=config)
        except (BotoCoreError, ValueError) as error:
            raise self._fault(f"can't be called: {quoted(error)} Run: aws configure") from None

    async def evaluate(self, expression: str, seconds: float) -> str:
        payload = json.dumps({"expression": expression})
        if len(payload) > _MOST_BYTES:
            raise UsageError(
                f"The lambda backend can't send {len(payload) / 2**20:.1f} MB of code and data: "
                "Lambda takes 6 MB. Use another backend."
            )
        failed, said = await asyncio.to_thread(self._invoke, payload)
        if not failed and isinstance(said, str):
            return said
        if "ResponseSizeTooLarge" in str(said):
            message = "The program's result is over the 6 MB that Lambda returns."
            raise ServiceLimitError("output_limit", message)
        if "Task timed out" in str(said):
            message = "Lambda stopped the program at the function's own time limit. Raise it."
            raise ServiceLimitError("timeout", message)
        raise self._fault(f"failed: {quoted(said)}. Check that it was built from deploy/lambda.")

    def _invoke(self, payload: str) -> tuple[bool, Any]:
        try:
            reply = self._client.invoke(FunctionName=self._name, Payload=payload)
            return "FunctionError" in reply, json.load(reply["Payload"])
        except (*self._errors, ValueError) as error:
            raise self._fault(f"can't be invoked: {quoted(error)}") from None

    def _fault(self, what: str) -> SandboxUnavailableError:
        return SandboxUnavailableError(f"The Lambda function {self._name} {what}")

    async def close(self) -> None:
        self._client.close()
