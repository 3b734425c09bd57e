import pytest

from forecast_bench.registry import DISTRIBUTION, Registry
from forecast_bench.testing import assert_conforms

MODELS = Registry().models
BUILT_IN = [
    name
    for name, record in MODELS.items()
    if MODELS.owners[name].package == DISTRIBUTION and not record.only_when_named
]


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_model_conforms(name):
    if command := MODELS.install_command(name):
        pytest.skip(f"needs: {command}")
    assert_conforms(name)
