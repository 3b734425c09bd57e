from forecast_bench.testing import assert_conforms


def test_the_model_keeps_to_the_plugin_contract():
    assert_conforms("pooled-ar")
