"""Weighted k-means. The arithmetic is in native/kernels/kmeans_*.c; each start runs on a thread."""

import ctypes
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from runshape.base.native import kernels

_T = TypeVar("_T")

_LARGEST_VALUE = 1e15
"""Squared distances must fit in a float32."""
_WORK_FOR_THREADS = 500_000
"""With fewer values x clusters than this, a start takes less time than making a thread."""


@dataclass(frozen=True)
class Partition:
    """Rows in clusters, none of them empty."""

    labels: NDArray[np.int32]
    centres: NDArray[np.float32]
    """The weighted mean of each cluster."""
    distances: NDArray[np.float32]
    """Squared, from each row to its centre."""
    squared_error: float
    """The sum of weight x squared distance."""

    @property
    def count(self) -> int:
        return len(self.centres)


class _Start(ctypes.Structure):
    """struct rs_kmeans of native/kernels/kmeans.h."""

    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("vectors", "weights")),
        *((name, ctypes.c_int64) for name in ("rows", "dimensions", "clusters")),
        ("seed", ctypes.c_uint64),
        *((name, ctypes.c_void_p) for name in ("cancelled", "centres", "labels", "distances")),
        ("squared_error", ctypes.c_double),
    )


class KMeans:
    """Partitions one set of rows, for any k up to `max_clusters`. Weights must be positive.

    Greedy k-means++ (Arthur and Vassilvitskii, SODA 2007), then Lloyd's iterations with Hamerly's bounds
    (SDM 2010). Each start is seeded once, since the first k of its seeds are a seeding for k.
    A result depends neither on `max_clusters`, nor on `threads`, nor on the processor.
    """

    def __init__(
        self,
        vectors: ArrayLike,
        weights: ArrayLike,
        max_clusters: int,
        *,
        seed: int,
        starts: int = 5,
        threads: int | None = None,
    ) -> None:
        self._rows = rows = np.ascontiguousarray(vectors, np.float32)
        self._weights = np.ascontiguousarray(weights, np.float64)
        if rows.ndim != 2 or not rows.size or self._weights.shape != (len(rows),):
            raise ValueError("k-means needs a matrix that is not empty, and a weight per row")
        if not -_LARGEST_VALUE <= rows.min() <= rows.max() <= _LARGEST_VALUE:
            raise ValueError(f"k-means needs finite values, no larger than {_LARGEST_VALUE:g}")
        if not 0 < self._weights.min() <= self._weights.max() < 1e100:
            raise ValueError("k-means needs finite, positive weights")
        if max_clusters < 1 or starts < 1:
            raise ValueError("k-means needs at least one cluster and one start")
        self._max_clusters = max_clusters
        # Five starts on two cores end sooner side by side than in three rounds.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        self._threads = threads or (limit.isdecimal() and int(limit)) or 2 * len(os.sched_getaffinity(0)) + 1
        self._cancelled = ctypes.c_int(0)
        shape = (min(max_clusters, len(rows)), rows.shape[1])

        def choose_seeds(index: int) -> NDArray[np.float32]:
            centres = np.empty(shape, np.float32)
            return self._call(kernels().rs_kmeans_seed, centres, (seed * 1_000_003 + index) % 2**64).centres

        self._seeds = self._on_threads(choose_seeds, range(starts))

    def partition(self, clusters: int) -> Partition:
        """The best start's result: `clusters` clusters, or one per distinct row if those are fewer."""
        if not 1 <= clusters <= self._max_clusters:
            raise ValueError(f"The number of clusters must be from 1 to {self._max_clusters}")
        results = self._on_threads(
            lambda seeds: self._call(kernels().rs_kmeans_refine, seeds[:clusters].copy()),
            self._seeds if clusters > 1 else self._seeds[:1],
        )
        return min(results, key=lambda found: found.squared_error)

    def _call(self, kernel: Any, centres: NDArray[np.float32], seed: int = 0) -> Partition:
        labels, distances = np.empty(len(self._rows), np.int32), np.empty(len(self._rows), np.float32)
        start = _Start(
            self._rows.ctypes.data,
            self._weights.ctypes.data,
            *self._rows.shape,
            len(centres),
            seed,
            ctypes.addressof(self._cancelled),
            *(array.ctypes.data for array in (centres, labels, distances)),
        )
        if not kernel(ctypes.byref(start)):
            raise MemoryError("k-means ran out of memory")
        return Partition(labels, centres[: start.clusters], distances, start.squared_error)

    def _on_threads(self, work: Callable[[Any], _T], items: Iterable[Any]) -> list[_T]:
        self._cancelled.value = 0
        if self._rows.size * min(self._max_clusters, len(self._rows)) < _WORK_FOR_THREADS:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self._threads) as pool:
            try:
                return list(pool.map(work, items))
            finally:
                # After Ctrl-C, the pool would otherwise wait for the starts to finish.
                self._cancelled.value = 1
