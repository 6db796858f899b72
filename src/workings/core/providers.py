"""The providers of models. They are listed here so that `--help` imports none of them."""

# Each one's class, under `workings.models`.
PROVIDERS = {
    "local": "embedded.local:LocalModel",
    "openai": "hosted.openai:OpenAIModel",
    "ollama": "hosted.ollama:OllamaModel",
    "anthropic": "hosted.anthropic:AnthropicModel",
    "gemini": "hosted.clouds:GeminiModel",
    "azure": "hosted.clouds:AzureModel",
    "bedrock": "hosted.clouds:BedrockModel",
    "vertex": "hosted.clouds:VertexModel",
    "recorded": "recorded.model:RecordedModel",
}
HOSTED = tuple(name for name, path in PROVIDERS.items() if path.startswith("hosted."))
# The names of models other than a bare `local`, for help and errors.
NAME_FORMS = (
    "local:REPO_OR_PATH, recorded:FILE, or PROVIDER:NAME with "
    f"{', '.join(HOSTED[:-1])} or {HOSTED[-1]}"
)
