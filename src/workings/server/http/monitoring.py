"""Prometheus metrics, and logs as lines of JSON. Neither holds an id, a token or a program."""

import asyncio
import contextlib
import functools
import json
import logging
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from workings.core.answers import Answer
from workings.core.runs import Run

log = logging.getLogger("workings.server")

_FLUSH_SECONDS = 0.05
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180)


class Monitor:
    def __init__(self, *, logs_requests: bool) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        self._logs_requests = logs_requests
        self._served: list[tuple[float, str, int, float, str]] = []
        self._ran: defaultdict[str, int] = defaultdict(int)
        ProcessCollector(registry=self.registry)
        self._requests = self._counter("requests", "Requests served.", "route", "status")
        self._runs = self._counter("runs", "Programs that clients sent.", "status")
        self._answers = self._counter("answers", "Questions that were settled.", "status")
        self._tokens = self._counter("tokens", "The model's tokens.", "kind")
        seconds = Histogram(
            "workings_request_seconds",
            "Time from a request's head to the end of its reply.",
            ["route"],
            buckets=_SECONDS,
            registry=self.registry,
        )
        self._seconds = functools.cache(seconds.labels)

    def watch(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        """Report a level, which is read when the metrics are."""
        Gauge(f"workings_{name}", meaning, registry=self.registry).set_function(read)

    def request(self, route: str, status: int, seconds: float, client: str) -> None:
        """Note a request. They are counted and logged in batches, which takes far less time."""
        if not self._served:
            asyncio.get_running_loop().call_later(_FLUSH_SECONDS, self.flush)
        self._served.append((time.time(), route, status, seconds, client))

    def run(self, run: Run) -> None:
        self._ran[run.status] += 1

    def flush(self) -> None:
        served, self._served = self._served, []
        for _, route, status, seconds, _ in served:
            self._requests(route, status).inc()
            self._seconds(route).observe(seconds)
        while self._ran:
            name, count = self._ran.popitem()
            self._runs(name).inc(count)
        if self._logs_requests:
            with contextlib.suppress(OSError, ValueError):  # the log's reader has gone
                sys.stderr.write("".join(_request_line(*each) for each in served))

    def answer(self, answer: Answer) -> None:
        self._answers(answer.status).inc()
        self._tokens("input").inc(answer.usage.input_tokens)
        self._tokens("output").inc(answer.usage.output_tokens)

    def _counter(self, name: str, meaning: str, *labels: str) -> Callable[..., Counter]:
        counter = Counter(f"workings_{name}", meaning, labels, registry=self.registry)
        return functools.cache(counter.labels)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": _stamp(record.created),
            "level": record.levelname.lower(),
            "event": getattr(record, "event", "notice"),
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line | getattr(record, "details", {}))


def log_as_json() -> None:
    """Send every library's notices to standard error, in the form of the requests' lines."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.getLogger().handlers = [handler]
    ours = logging.getLogger("workings")
    ours.handlers = []
    ours.setLevel(min(ours.getEffectiveLevel(), logging.INFO))  # WORKINGS_DEBUG may have lowered it
    logging.captureWarnings(True)


def log_fault(error: BaseException) -> None:
    log.error("A request failed.", exc_info=error, extra={"event": "fault"})


def _request_line(moment: float, route: str, status: int, seconds: float, client: str) -> str:
    """No part of it is a client's own text, so none needs escaping."""
    return (
        f'{{"time": "{_stamp(moment)}", "level": "info", "event": "request", "route": "{route}", '
        f'"status": {status}, "seconds": {seconds:.4f}, "client": "{client}"}}\n'
    )


def _stamp(moment: float) -> str:
    return f"{_second(int(moment))}.{int(moment % 1 * 1000):03}Z"


@functools.lru_cache(maxsize=1)
def _second(moment: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment))
