import pytest

from forecast_bench import InputError
from forecast_bench.selector import Selector


def test_parameters_are_literals_and_their_order_does_not_matter():
    parsed = Selector.parse(" sarima( search='grid' ,order=(1,1,0))")
    assert parsed == Selector("sarima", {"order": (1, 1, 0), "search": "grid"})
    assert str(parsed) == "sarima(order=(1, 1, 0), search='grid')"


@pytest.mark.parametrize(
    "text",
    ["m(a=open('made','w'))", "m(a=b)", "m(1)", "m(a=1", "m(a=1)(b=2)", "m(**{})", "m(a=1, a=2)"],
)
def test_anything_else_is_refused_and_never_evaluated(text, tmp_path):
    with pytest.raises(InputError, match="name=value"):
        Selector.parse(text)
    assert not (tmp_path / "made").exists()
