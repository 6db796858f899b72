"""`azure:` and `gemini:` by OpenAI's SDK, and Claude on `bedrock:` and `vertex:` by Anthropic's."""

import dataclasses
import importlib
import os
import re
from typing import Any, ClassVar

from workings.core.chat import Completion, Request
from workings.core.errors import ModelUnavailableError, UsageError
from workings.models.draft import Draft
from workings.models.hosted.address import Address
from workings.models.hosted.anthropic import AnthropicModel
from workings.models.hosted.failures import ProviderError
from workings.models.hosted.openai import CompatibleModel


class GeminiModel(CompatibleModel):
    """Google's endpoint for OpenAI's clients."""

    provider = "gemini"
    key_variable = "GEMINI_API_KEY"
    official_host = "generativelanguage.googleapis.com"

    def _find_address(self, base_url: str | None, api_key: str | None) -> Address:
        url = base_url or f"https://{self.official_host}/v1beta/openai"
        return Address.parse(url, api_key or _variable(self.key_variable, "GOOGLE_API_KEY"))

    def _thinks_unasked(self) -> bool:
        return bool(re.search(r"gemini-(?!1\.|2\.0)", self._model))


class AzureModel(CompatibleModel):
    """A deployment, through Azure's v1 API, or through a dated one if a version is given."""

    provider = "azure"
    key_variable = "AZURE_OPENAI_API_KEY"

    @property
    def _is_openai(self) -> bool:
        return True

    def _find_address(self, base_url: str | None, api_key: str | None) -> Address:
        key = api_key or _variable(self.key_variable)
        self._token_is_key = not key
        url = base_url or _required(self, "your resource's address", "AZURE_OPENAI_ENDPOINT")
        address = Address.parse(url, key or _variable("AZURE_OPENAI_AD_TOKEN"))
        root, _, rest = re.split(r"(?<!/)(/openai(?=/|$)|$)", address.url, maxsplit=1)
        version = address.query.get("api-version") or _variable("OPENAI_API_VERSION")
        self._version = None if rest.startswith("/v1") else version
        return dataclasses.replace(address, url=f"{root}/openai{'' if self._version else '/v1'}")

    def _lacks_key(self) -> bool:
        return not (self._address.key or self._address.headers)

    def _connect(self, sdk: Any, **options: Any) -> Any:
        if not self._version:
            return super()._connect(sdk, **options)
        if self._token_is_key:
            options["azure_ad_token"] = options.pop("api_key")
        headers = self._without_openai_headers(sdk)
        return sdk.AsyncAzureOpenAI(**options, api_version=self._version, default_headers=headers)

    def _mend(self, status: int) -> str:
        if status == 404:
            return "After azure:, give the deployment's name, not the model's. Check the address."
        return super()._mend(status)


class _CloudClaude(AnthropicModel):
    """Without a token, the SDK finds credentials as the cloud's own tools do."""

    credentials_module: ClassVar[str]
    credentials_mend: ClassVar[str]

    async def _client(self) -> Any:
        if not self._address.key:
            try:
                importlib.import_module(self.credentials_module)
            except ImportError:
                raise ModelUnavailableError(
                    f'{self.name} needs a package to sign in. Run: pip install "anthropic'
                    f'[{self.provider}]". Or set {self.key_variable}.'
                ) from None
        return await super()._client()

    def _body(self, request: Request, unwanted: set[str]) -> dict[str, Any]:
        # Only the examples' own mark is sent: not every cloud takes one for the whole request.
        return super()._body(request, unwanted) | {"cache_control": None}

    async def _send(self, body: dict[str, Any], draft: Draft) -> Completion:
        try:
            return await super()._send(body, draft)
        except Exception as error:
            package = type(error).__module__.partition(".")[0]
            if type(error) is not RuntimeError and package not in ("botocore", "google"):
                raise
            said = self._address.scrub(str(error)).rstrip(".")
        raise ModelUnavailableError(f"Can't sign in for {self.name}: {said}. {self._mend(401)}")

    def _mend(self, status: int) -> str:
        if status in (401, 403):
            return f"{self.credentials_mend}, or set {self.key_variable}."
        if status == 404:
            return "Check the model's name, and that your account has it in this region."
        return super()._mend(status)


class BedrockModel(_CloudClaude):
    """Replies come whole, since Bedrock streams in a binary format of its own."""

    provider = "bedrock"
    key_variable = "AWS_BEARER_TOKEN_BEDROCK"
    credentials_module = "boto3"
    credentials_mend = "Check your AWS credentials and their access to the model"

    def _find_address(self, base_url: str | None, api_key: str | None) -> Address:
        self._region = _region(self, "AWS_REGION", "AWS_DEFAULT_REGION")
        official = f"https://bedrock-runtime.{self._region}.amazonaws.com"
        url = base_url or _variable("ANTHROPIC_BEDROCK_BASE_URL") or official
        return Address.parse(url, api_key or _variable(self.key_variable))

    def _connect(self, sdk: Any, **options: Any) -> Any:
        options["api_key"] = self._address.key
        return sdk.AsyncAnthropicBedrock(**options, aws_region=self._region)

    async def _try(self, body: dict[str, Any], draft: Draft) -> Completion | ProviderError:
        return await super()._try({name: body[name] for name in body if name != "stream"}, draft)


class VertexModel(_CloudClaude):
    """Claude on Google Cloud."""

    provider = "vertex"
    key_variable = "CLOUDSDK_AUTH_ACCESS_TOKEN"
    credentials_module = "google.auth.transport.requests"
    credentials_mend = "Run gcloud auth application-default login"

    def _find_address(self, base_url: str | None, api_key: str | None) -> Address:
        self._region = region = _region(self, "CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION")
        self._project = _required(
            self, "a project", "ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"
        )
        hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
        official = f"https://{hosts.get(region, f'{region}-aiplatform')}.googleapis.com/v1"
        url = base_url or _variable("ANTHROPIC_VERTEX_BASE_URL") or official
        return Address.parse(url, api_key or _variable(self.key_variable))

    def _connect(self, sdk: Any, **options: Any) -> Any:
        del options["api_key"]
        return sdk.AsyncAnthropicVertex(
            **options, region=self._region, project_id=self._project, access_token=self._address.key
        )


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _required(model: AzureModel | _CloudClaude, what: str, *names: str) -> str:
    if not (value := _variable(*names)):
        raise UsageError(f"{model.provider}:NAME needs {what}. Set {names[0]}.")
    return value.strip()


def _region(model: _CloudClaude, *names: str) -> str:
    """It is never guessed, since it decides where the user's data goes."""
    if not re.fullmatch("[a-z0-9-]+", region := _required(model, "a region", *names)):
        raise UsageError(f"The region may have only a-z, digits and hyphens. Check {names[0]}.")
    return region
