import pytest
from models.servers import asking

from workings.core.errors import ContextOverflowError, ModelUnavailableError
from workings.models import load_model
from workings.models.embedded.process import Process

pytestmark = pytest.mark.slow

QUESTION = "What is the capital of France?"


async def test_the_embedded_model_answers(small_gguf):
    reply = await load_model(f"local:{small_gguf}").complete(asking(QUESTION, max_tokens=24))
    assert "Paris" in reply.text
    assert (reply.finish, reply.usage.input_tokens) == ("stop", 37)  # as its own tokenizer counts


async def test_openai_against_a_real_llama_cpp_server(small_gguf):
    server = Process(small_gguf, 256, None)
    try:
        await server.ready()
        url = f"{server._client.base_url}/v1"
        key = server._client.headers["Authorization"].split()[1]
        model = load_model("openai:small", base_url=url, api_key=key)
        request, pieces = asking(QUESTION, max_tokens=24, temperature=0), []
        whole, streamed = (
            await model.complete(request),
            await model.complete(request, pieces.append),
        )
        assert "Paris" in whole.text
        assert whole.text == streamed.text == "".join(pieces)
        assert whole.usage.output_tokens == streamed.usage.output_tokens >= len(pieces) > 1
        assert streamed.usage.cached_tokens > 0
        assert (await model.complete(asking(QUESTION, max_tokens=2))).finish == "length"
        with pytest.raises(ContextOverflowError):
            await model.complete(asking("1 2 3 " * 200))
        with pytest.raises(ModelUnavailableError, match="HTTP 401"):
            await load_model("openai:small", base_url=url).complete(request)
        await model.aclose()
    finally:
        server.kill()
