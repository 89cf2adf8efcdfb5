"""Slices, saves and loads a record whose fields each have a row for every answer."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from scoring.cascade.classifiers.kernels.ngrams import ones_at


@dataclass(frozen=True)
class Columns:
    """Each field is an array, or sets of n-grams. Saved models hold the fields by their names."""

    def __len__(self) -> int:
        return next(iter(vars(self).values())).shape[0]

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {}
        for name, column in vars(self).items():
            if isinstance(column, csr_array):
                arrays[f"{name}.hashes"] = column.indices.astype(np.int32)
                arrays[f"{name}.starts"] = column.indptr.astype(np.int32)
            else:
                arrays[name] = column
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        def column(name: str) -> np.ndarray | csr_array:
            return arrays[name] if name in arrays else ones_at(arrays[f"{name}.hashes"], arrays[f"{name}.starts"])

        return cls(*(column(field.name) for field in fields(cls)))
