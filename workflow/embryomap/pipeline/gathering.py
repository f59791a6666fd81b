"""Assemble a dataset's matrix."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from embryomap.inputs.matrix import GivenMatrix
from embryomap.patterns import ROW_COLUMNS, Patterns


def gather(
    samples: pd.DataFrame, batches: Iterable[Mapping[str, Any]], locations: list[str]
) -> Patterns:
    """The measured rows, in the order of `samples`."""
    measured = {
        (image, channel): values
        for batch in batches
        for image, channel, values in zip(
            batch["images"], batch["channels"], batch["values"], strict=True
        )
    }
    keys = list(zip(samples["image"], samples["channel"], strict=True))
    rows = samples.loc[[key in measured for key in keys], [*ROW_COLUMNS, "symbol"]]
    values = np.array([measured[key] for key in keys if key in measured], np.float32)
    return Patterns(rows.reset_index(drop=True), locations, values.reshape(-1, len(locations)))


def take_rows(samples: pd.DataFrame, given: GivenMatrix) -> Patterns:
    """One dataset's rows of a user's matrix."""
    key = ["image", "channel"]
    numbered = given.samples.assign(row=range(len(given.samples)))
    rows = samples[key].merge(numbered[numbered["exclude"] == ""], "left", key)["row"]
    return Patterns(samples, given.locations, given.values[rows])
