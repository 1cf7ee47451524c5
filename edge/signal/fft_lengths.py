"""Sizes at which an FFT is quick: a large prime factor can make it ten times slower."""

from bisect import bisect_left, bisect_right
from functools import lru_cache

_EVEN_SMOOTH: list[int] = sorted(2**a * 3**b * 5**c for a in range(1, 32) for b in range(6) for c in range(5))


@lru_cache(maxsize=256)
def padded_length(at_least: int) -> int:
    return _EVEN_SMOOTH[bisect_left(_EVEN_SMOOTH, at_least)]


def kernel_length(at_least: int) -> int:
    """One that `kernels.fourier` transforms itself, in its wider vectors."""
    return 16 * padded_length(-(-at_least // 16))


@lru_cache(maxsize=64)
def fast_length_within(at_most: int) -> int:
    return _EVEN_SMOOTH[bisect_right(_EVEN_SMOOTH, at_most) - 1]
