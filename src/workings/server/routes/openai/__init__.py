"""OpenAI's protocols, so that its clients work by changing their base URL."""

from fastapi import APIRouter

from workings.server.http.schemas import OpenAIErrorReply
from workings.server.routes.openai import chat, containers, files, responses, unsupported

router = APIRouter(tags=["Other services' protocols"])
router.include_router(chat.router)
for _topic in (unsupported, responses, files, containers):
    router.include_router(
        _topic.router,
        responses={"default": {"model": OpenAIErrorReply, "description": "It can't be served."}},
    )
