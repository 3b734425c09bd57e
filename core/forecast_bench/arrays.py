"""Names for the array types that the contracts use."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
"""An array of float64."""
Ints: TypeAlias = NDArray[np.int64]
"""An array of int64."""
Bools: TypeAlias = NDArray[np.bool_]
"""An array of booleans."""
Texts: TypeAlias = NDArray[np.str_]
"""An array of strings."""
Stamps: TypeAlias = NDArray[Any]  # datetime64, or int64 for plain years and step counters
