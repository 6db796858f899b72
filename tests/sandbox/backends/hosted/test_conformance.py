"""The shipped suite, on every hosted backend."""

import pytest
import services
from conformance import BuiltInSuite

pytestmark = pytest.mark.slow


class HostedSuite(BuiltInSuite):
    lacks = ("python",)

    @pytest.fixture(scope="class")
    @classmethod
    def service(cls):
        for module in cls.needs:
            pytest.importorskip(module)
        with services.pointed_at(cls.start()):
            yield


class TestJupyter(BuiltInSuite):
    name = "jupyter"
    lacks = ("python", "isolation")


class TestLambda(HostedSuite):
    name, needs, start = "lambda", ("awslambdaric", "boto3"), services.aws_lambda


class TestE2B(HostedSuite):
    name, needs, start = "e2b", ("e2b_code_interpreter",), services.e2b


class TestPiston(HostedSuite):
    name, needs = "piston", ()

    @staticmethod
    def start():
        return services.piston(body_bytes=2**24, output_bytes=2**24, seconds=300)
