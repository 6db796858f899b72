"""The frame in which the page draws a Plotly figure."""

import asyncio
import functools

from fastapi import APIRouter, Response

from workings.records import figure_page, figure_policy

router = APIRouter(include_in_schema=False)

_FRAMED = "frame-ancestors 'self'; sandbox allow-scripts allow-downloads"


@router.get("/page/figure-frame")
async def figure_frame() -> Response:
    """It holds no data. Sandboxed, it has an origin of its own, and so can't read the token."""
    page = await asyncio.to_thread(_frame)
    policy = f"{figure_policy(draws=True)}; {_FRAMED}"
    headers = {"content-security-policy": policy, "referrer-policy": "no-referrer"}
    return Response(page, media_type="text/html", headers=headers)


@functools.cache
def _frame() -> bytes:
    return figure_page().encode()
