import dask.array as da
import numpy as np
import pytest

from napari_mural.metrics import readout, score_enhancement, sweep


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(sweep, "SIDE", 32)


@pytest.mark.parametrize("halo", [0, 5, 16, 40])
def test_windows_cover_the_image_once_and_have_their_halo(halo):
    image = np.arange(97 * 130).reshape(97, 130)
    seen = np.zeros_like(image)
    for tile in sweep.sweep(lambda tile: tile, [image], halo=halo):
        seen[tile.window] += 1
        np.testing.assert_array_equal(tile.planes[0], image[tile.reach])
        for inner, outer, size in zip(tile.window, tile.reach, image.shape, strict=True):
            assert outer.start <= max(inner.start - halo, 0)
            assert outer.stop >= min(inner.stop + halo, size)
    assert (seen == 1).all()


def test_each_block_of_a_lazy_image_is_computed_once():
    computed = []
    image = da.zeros((96, 96), chunks=32).map_blocks(
        lambda block: computed.append(1) or block, meta=np.empty((0, 0))
    )
    list(sweep.sweep(lambda tile: None, [image], halo=8))
    assert len(computed) == 9


def test_progress_can_cancel():
    def cancel(done, total):
        raise InterruptedError(f"{done} of {total}")

    with pytest.raises(InterruptedError, match="1 of 9"):
        list(sweep.sweep(lambda tile: None, [np.zeros((96, 96))], progress=cancel))


def test_enhancement_score_doubles_with_contrast_for_any_tiling(monkeypatch):
    photo = np.random.default_rng(0).integers(0, 128, (100, 90), np.uint8)
    score = score_enhancement(photo, np.dstack([photo * 2] * 3))
    assert score.contrast_after == pytest.approx(2 * score.contrast_before, rel=0.01)
    assert score.edge_strength_after == pytest.approx(2 * score.edge_strength_before)
    monkeypatch.setattr(sweep, "SIDE", 512)
    assert readout(score_enhancement(photo, photo * 2)) == readout(score)
