"""Names for the arrays that pass between the folders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int32]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]  # positions
Inputs = dict[str, Any]  # the fields of one of the core's datasets, by their names
