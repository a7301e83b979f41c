import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import napari_mural as nm
from napari_mural.models.batching import Batcher

TILES = [np.full((4, 4 + number % 2), number) for number in range(12)]


def crowd(room, broken=None):
    """The futures of TILES and the sizes of the batches that ran, when all tiles wait at once."""
    sizes = []

    def double(tiles):
        if len(tiles) > room:
            raise torch.OutOfMemoryError
        if tiles[0][0, 0] == broken:
            raise ValueError
        sizes.append(len(tiles))
        return 2 * np.stack(tiles)

    batcher = Batcher(double, most=4)
    with ThreadPoolExecutor(len(TILES)) as pool, batcher._turn:
        futures = [pool.submit(batcher, tile) for tile in TILES]
        while len(batcher._waiting) < len(TILES):
            time.sleep(0.001)
    return futures, sizes


@pytest.mark.parametrize(("room", "largest"), [(9, 4), (3, 2), (1, 1)])
def test_each_tile_gets_its_own_result_in_batches_that_fit_the_memory(room, largest):
    futures, sizes = crowd(room)
    for tile, future in zip(TILES, futures, strict=True):
        assert np.array_equal(future.result(), 2 * tile)
    assert (max(sizes), sum(sizes)) == (largest, len(TILES))


def test_a_gpu_too_full_for_one_tile_is_named():
    for future in crowd(room=0)[0]:
        with pytest.raises(nm.MuralError, match="too little free memory"):
            future.result()


def test_one_threads_failure_is_its_own():
    futures, _ = crowd(room=1, broken=5)
    assert [number for number, future in enumerate(futures) if future.exception()] == [5]
