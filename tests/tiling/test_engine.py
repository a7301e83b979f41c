from functools import partial

import cv2
import dask.array as da
import numpy as np
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_mural.tiling import Operation, Tiled

UINT8 = np.dtype(np.uint8)


def widen(radius, tile):
    return cv2.dilate(tile, np.ones((2 * radius + 1,) * 2, np.uint8))


def noise(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    shape=st.tuples(st.integers(1, 70), st.integers(1, 70)),
    chunks=st.tuples(st.integers(7, 80), st.integers(7, 80)),
    side=st.integers(9, 80),
    steps=st.lists(st.tuples(st.integers(0, 9), st.integers(1, 12)), min_size=1, max_size=3),
)
def test_tiled_equals_untiled_for_any_chunking(shape, chunks, side, steps):
    image = noise(*shape, 3)
    operations = tuple(
        Operation(partial(widen, radius), radius, stride) for radius, stride in steps
    )
    expected = widen(sum(radius for radius, _ in steps), image)
    for source in (image, da.from_array(image, (*chunks, 2))):
        tiled = Tiled(source, operations, UINT8, (3,), side)
        np.testing.assert_array_equal(tiled.to_dask().compute(scheduler="sync"), expected)
    np.testing.assert_array_equal(Tiled(image, operations, UINT8, (3,), side).to_numpy(), expected)


def test_operations_get_whole_strides_on_the_grid_of_the_origin():
    def stamp(tile):
        assert tile.shape[0] % 8 == tile.shape[1] % 8 == 0
        return (np.indices(tile.shape).sum(0) % 8).astype(np.uint8)

    result = Tiled(noise(45, 61), (Operation(stamp, 3, 8),), UINT8, side=20).to_numpy()
    np.testing.assert_array_equal(result, np.indices((45, 61)).sum(0) % 8)


def test_only_the_tiles_asked_for_are_computed():
    seen = []
    operation = Operation(lambda tile: seen.append(tile.shape) or tile, halo=4)
    lazy = Tiled(
        da.zeros((640, 640), dtype=UINT8, chunks=50), (operation,), UINT8, side=64
    ).to_dask()
    assert not seen
    lazy[70:80, 70:80].compute()
    assert seen == [(72, 72)]


def test_results_of_a_store_that_was_written_to_are_not_mixed_up():
    store = zarr.zeros((8, 8), dtype=UINT8)
    first = Tiled(store, (Operation(np.copy),), UINT8).to_dask().persist()
    store[:] = 5
    second = Tiled(store, (Operation(np.copy),), UINT8).to_dask()
    assert (second - first).min().compute() == 5
