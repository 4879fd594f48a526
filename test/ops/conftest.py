import zlib

import numpy as np
import pytest


@pytest.fixture
def rng(request):
    """A generator seeded by the test's name, so that a test gets the same data alone and in the suite."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
