"""Type names for the kinds of array that the library passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]
# Points have the shape (n, 2), with a row of x and y for each. In an image, y runs downwards, and
# the centres of the pixels lie at whole numbers.
Points = Floats
