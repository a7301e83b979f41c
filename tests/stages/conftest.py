import numpy as np
import pytest


@pytest.fixture
def photo(sample):
    return np.ascontiguousarray(sample.photo[330:620, 600:970])
