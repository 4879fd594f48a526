import numpy as np
from differential import reals


def random_boxes(rng, *shape, extent=1.0):
    """Corners of boxes that overlap often, within about `extent`."""
    low = reals(rng, *shape, 2, low=0, high=0.6 * extent)
    return np.concatenate([low, low + reals(rng, *shape, 2, low=0.1 * extent, high=0.45 * extent)], -1)


def random_scores(rng, *shape):
    """All different, since OpenVINO leaves the order of equal scores open in some ops."""
    count = int(np.prod(shape))
    return ((rng.permutation(count) + 0.5) / max(count, 1)).astype(np.float32).reshape(shape)
