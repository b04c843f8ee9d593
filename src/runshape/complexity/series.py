"""Statistics that vary within an interval."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

SeriesBatch = Mapping[str, NDArray[np.float64]]
"""By statistic, a row of samples for each of some consecutive intervals."""
