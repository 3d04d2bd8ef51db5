"""How far a sampled share may lie from the truth."""

import math

ALLOWED_BIAS = 0.01


def tolerance(share: float, samples: int) -> float:
    """Four standard deviations of the noise, and the bias that we allow."""
    return 4 * math.sqrt(share * (1 - share) / samples) + ALLOWED_BIAS


def is_near(found: float, expected: float, samples: int) -> bool:
    return abs(found - expected) <= tolerance(expected, samples)


def assert_share(found: float, expected: float, samples: int) -> None:
    assert is_near(found, expected, samples), (
        f"found {found:.3f}, expected {expected:.3f} ± {tolerance(expected, samples):.3f} "
        f"from {samples} samples"
    )
