"""A Piston server, which runs each request in a new process of a sandbox of its own."""

from workings.core.errors import UsageError
from workings.sandbox.backends.hosted.backend import HostedBackend
from workings.sandbox.backends.hosted.http import Endpoint
from workings.sandbox.backends.hosted.service import Connection, ServiceLimitError, quoted

_TOO_LONG = "Piston stopped the program at its own time limit. Raise PISTON_RUN_TIMEOUT there."
_TOO_MUCH = "The program's result is more than Piston returns. Raise PISTON_OUTPUT_MAX_SIZE there."


class PistonBackend(HostedBackend):
    """Sends programs to the server at `WORKINGS_PISTON_URL`."""

    name = "piston"
    gaps = ("Programs and their data go to the Piston server, whose own sandbox is not checked.",)
    remembers = False

    async def connect(self) -> Connection:
        return _Piston()


class _Piston:
    def __init__(self) -> None:
        self._server = Endpoint("piston", example="http://127.0.0.1:2000")

    async def evaluate(self, expression: str, seconds: float) -> str:
        # No limits are named: Piston then takes its highest, and it refuses any above those.
        files = [{"name": "courier.py", "content": f"print({expression})"}]
        request = {"language": "python", "version": ">=3.11", "files": files}
        status, said = await self._server.call("POST", "/api/v2/execute", request, seconds=seconds)
        if status == 413 or (status >= 400 and "PayloadTooLarge" in str(said)):
            raise UsageError(
                f"The piston backend can't send {len(expression) // 1000:,} kB of code and data: "
                "the server takes 100 kB, unless it has been changed. Use another backend."
            )
        match said:
            case {"run": {"code": 0, "stdout": str(printed)}} if printed.endswith("\n"):
                return printed
            case {"run": {"status": "TO"}}:
                raise ServiceLimitError("timeout", _TOO_LONG)
            case {"run": {"stdout": str(printed)}} if printed or said["run"].get("status") == "OL":
                raise ServiceLimitError("output_limit", _TOO_MUCH)
            case {"run": {"signal": "SIGKILL"}} if not said["run"].get("status"):  # older servers
                raise ServiceLimitError("timeout", _TOO_LONG)
            case {"run": dict(run)}:
                why = run.get("stderr") or run.get("message")
                raise self._server.fault(f"could not run our code: {quoted(why)}")
            case {"message": str(message)} if "runtime is unknown" in message:
                raise self._server.fault("has no Python 3.11 or later. Install that package.")
        raise self._server.fault(f"answered with status {status}: {quoted(said)}")

    async def close(self) -> None:
        await self._server.close()
