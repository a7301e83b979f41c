import numpy as np
import pytest

from napari_mural.training.sample import sample_mural


@pytest.fixture(scope="session")
def mural():
    return sample_mural()


@pytest.fixture
def photo(mural):
    return np.ascontiguousarray(mural.photo[330:620, 600:970])
