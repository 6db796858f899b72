"""Lines of a file, as a user types them for `keep_rows` and `skip_rows`."""

import re

from workings.core.errors import UsageError

_MOST = 100_000


def line_numbers(text: str) -> list[int]:
    """Read "5,9-11" as 5, 9, 10 and 11."""
    spans = [re.fullmatch(r" *([0-9]{1,9})(?:-([0-9]{1,9}))? *", part) for part in text.split(",")]
    runs = [range(int(span[1]), int(span[2] or span[1]) + 1) for span in spans if span]
    if len(runs) < len(spans) or not all(runs) or sum(map(len, runs)) > _MOST:
        raise UsageError(f"Name the rows to keep or skip as 5,9-11, and at most {_MOST:,} of them.")
    return [line for run in runs for line in run]
