"""Multiresolution analysis of the series within intervals.

After Cho and Li, "Complexity-Based Program Phase Analysis and Classification" (PACT 2006). The definitions
are our own: a scale is the number of coefficients kept, XCOR is the Pearson correlation of a series with its
approximation at that scale, and a series is periodic at its ends.
"""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields

import numpy as np
import pywt
from numpy.typing import NDArray

from runshape.base.errors import RunshapeError
from runshape.base.wording import shortened

Rows = NDArray[np.float64]
SeriesBatch = Mapping[str, Rows]
"""By statistic, a row of samples for each of some consecutive intervals."""

_MODE = "periodization"
_LEADING_COEFFICIENTS = 16
_FLAT = 1e-12
"""Differences below this share of the values are rounding."""


@dataclass(frozen=True)
class Profile:
    """What is kept of each interval's series."""

    xcor: Rows
    leading: Rows
    """The coarse approximation that the leading coefficients make up."""
    mean: Rows
    deviation: Rows


def find_wavelet(name: str) -> pywt.Wavelet:
    known = pywt.wavelist(kind="discrete")
    if name.lower() not in known:
        nearest = difflib.get_close_matches(name.lower(), known, n=1)
        fix = f"Did you mean {nearest[0]}?" if nearest else "Choose one such as haar, db4, sym8 or bior2.2."
        raise RunshapeError(f"PyWavelets has no discrete wavelet called '{shortened(name, 40)}'. {fix}")
    return pywt.Wavelet(name.lower())


def scales_of(samples: int) -> tuple[int, ...]:
    return tuple(1 << level for level in range(1, samples.bit_length()))


def approximation(rows: Rows, wavelet: pywt.Wavelet, scale: int) -> Rows:
    """Each row, rebuilt from only its first `scale` coefficients."""
    samples = rows.shape[-1]
    while rows.shape[-1] > scale:
        rows = pywt.dwt(rows, wavelet, _MODE)[0]
    while rows.shape[-1] < samples:
        rows = pywt.idwt(rows, None, wavelet, _MODE)
    return rows


def profiles(batches: Iterable[SeriesBatch], wavelet: pywt.Wavelet) -> dict[str, Profile]:
    """By statistic. The number of samples must be a power of two."""
    pieces: dict[str, list[Profile]] = {}
    for batch in batches:
        for name, rows in batch.items():
            pieces.setdefault(name, []).append(_profile(rows, wavelet))
    return {
        name: Profile(
            *(np.concatenate([getattr(each, field.name) for each in some]) for field in fields(Profile))
        )
        for name, some in pieces.items()
    }


def _profile(rows: Rows, wavelet: pywt.Wavelet) -> Profile:
    samples = rows.shape[1]
    sizes = np.abs(rows).max(axis=1, keepdims=True)
    sizes[sizes == 0] = 1
    centred = rows / sizes
    means = centred.mean(axis=1, keepdims=True)
    centred -= means
    energy = _energy(centred)
    is_flat = energy <= samples * _FLAT**2

    coarse, leading, detail_energies = centred, centred, []
    while coarse.shape[1] > 1:
        coarse, detail = pywt.dwt(coarse, wavelet, _MODE)
        detail_energies.append(_energy(detail))
        if coarse.shape[1] >= _LEADING_COEFFICIENTS:
            leading = coarse
    if wavelet.orthogonal and wavelet.name != "dmey":  # PyWavelets' Meyer filter is only nearly orthogonal.
        # The approximation is then a projection, so XCOR squared is its share of the energy.
        kept = np.cumsum(detail_energies[::-1], axis=0)
        xcor = np.sqrt(kept / np.where(is_flat, 1, kept[-1])).T
    else:
        xcor = np.column_stack(
            [_correlation(centred, approximation(centred, wavelet, scale)) for scale in scales_of(samples)]
        )
    xcor[is_flat] = 1
    leading = (leading * np.sqrt(leading.shape[1] / samples) + means) * sizes
    return Profile(xcor, leading, (means * sizes).ravel(), np.sqrt(energy / samples) * sizes.ravel())


def _energy(rows: Rows) -> Rows:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _correlation(centred: Rows, other: Rows) -> Rows:
    """0 where the other is flat."""
    other = other - other.mean(axis=1, keepdims=True)
    energy, other_energy = _energy(centred), _energy(other)
    varies = other_energy > _FLAT**2 * energy
    products = np.einsum("ij,ij->i", centred, other)
    ratios = np.divide(products, np.sqrt(energy * other_energy), out=np.zeros(len(other)), where=varies)
    return np.asarray(np.clip(ratios, -1, 1))
