"""A config error keeps its keys as `Setting` parts, so that a command can show its own options."""

from typing import Annotated

import pytest
from pydantic import AfterValidator, TypeAdapter
from workflow_helpers import STRIPES, create_case

from isokernels.errors import ConfigError, ParameterError, Setting
from isokernels.pipeline.config import locate_errors


def reject_value(value):
    raise ParameterError("set ", Setting("data.header", False))


@pytest.mark.parametrize(
    "validate",
    [reject_value, TypeAdapter(Annotated[int, AfterValidator(reject_value)]).validate_python],
    ids=["directly", "through pydantic"],
)
def test_settings_in_message_are_kept(validate):
    with pytest.raises(ConfigError) as caught, locate_errors("experiments.x"):
        validate(1)
    expected = Setting("experiments.x"), ": ", "set ", Setting("data.header", False)
    assert caught.value.args == expected


def test_failing_key_is_a_setting():
    entry = STRIPES | {"kernel": {"name": "laplace", "bandwidth": -1}}
    with pytest.raises(ConfigError) as caught:
        create_case(entry)
    assert caught.value.args[0] == Setting("experiments.x.kernel.bandwidth")
