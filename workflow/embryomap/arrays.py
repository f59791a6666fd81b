"""Names for the kinds of array that the library passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]
Points = Floats
"""(n, 2) rows of x, y. In an image, y runs down and pixel centres are whole numbers."""
