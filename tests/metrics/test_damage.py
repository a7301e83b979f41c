import cv2
import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.measure import label

from napari_mural import MuralError, imread, imwrite
from napari_mural.metrics import difference, score_damage, sweep
from napari_mural.records import Record, remember


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 999), st.integers(5, 80))
def test_scores_follow_their_definitions_for_any_tiling(height, width, seed, side):
    rng = np.random.default_rng(seed)
    chance = rng.random((height, width), np.float32) ** 1.5
    reference = rng.choice(np.array([0, 0, 128, 224, 255], np.uint8), (height, width))
    chance[0, 0], reference[0, 0] = 0.5, 255
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep, "SIDE", side)
        score = score_damage(chance, reference)
    sure = reference != 128
    flagged, true = chance[sure] >= 0.5, reference[sure] > 128
    both = (flagged & true).sum()
    assert score.dice == pytest.approx(2 * both / (flagged.sum() + true.sum()))
    assert score.iou == pytest.approx(both / (flagged | true).sum())
    assert (score.precision, score.recall) == (both / flagged.sum(), both / true.sum())
    assert score.mae == pytest.approx(np.abs(chance[sure] - true).mean())
    assert score.share == pytest.approx((chance >= 0.5).mean())
    assert score.regions == label(chance >= 0.5).max()


FORMS = {
    "0/1": lambda mask: mask // 255,
    "bool": lambda mask: mask > 0,
    "rgb": lambda mask: np.dstack([mask] * 3),
    "dark red": lambda mask: np.dstack([mask & 128, mask * 0, mask * 0]),
    "white on transparent": lambda mask: np.dstack([mask | 255] * 3 + [mask]),
    "16-bit": lambda mask: mask.astype(np.uint16) * 257,
    "16-bit 0/1": lambda mask: mask.astype(np.uint16) // 255,
    "float": lambda mask: mask / 255,
    "lazy 0/1": lambda mask: da.from_array(mask // 255, 700),
    "jpeg": lambda mask: cv2.imdecode(cv2.imencode(".jpg", mask)[1], cv2.IMREAD_COLOR),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_mask_scores_alike(form):
    # Nothing in the first block tells 0/1 from 0/255.
    masks = [cv2.circle(np.zeros((80, 1300), np.uint8), (x, 40), 30, 255, -1) for x in (1200, 1215)]
    clean, other = score_damage(*masks), score_damage(*map(FORMS[form], masks))
    assert (other.dice, other.regions, other.share) == (clean.dice, clean.regions, clean.share)
    assert other.mae == pytest.approx(clean.mae, abs=1e-3)


def test_doubtful_masks_are_never_scored_silently():
    mask = cv2.circle(np.zeros((80, 80), np.uint8), (40, 40), 12, 255, -1)
    assert "mostly white" in score_damage(mask, 255 - mask).notes[0]
    with pytest.raises(MuralError, match="labels or faint chances"):
        score_damage(mask, mask & 3)
    with pytest.raises(MuralError, match="same size"):
        score_damage(mask, mask[1:])


def test_difference_leaves_unsure_pixels_out():
    chance = np.array([[0.9, 0.1, 0.9, 0.1, 0.9]])
    reference = np.array([[255, 224, 0, 0, 128]], np.uint8)
    assert difference(chance, reference, "damage").tolist() == [[1, 2, 3, 0, 0]]


def test_faint_chances_are_no_damage_once_saved(tmp_path):
    imwrite(tmp_path / "a.png", np.full((8, 8), 0.003, np.float32), record=Record(kind="damage"))
    assert score_damage(imread(tmp_path / "a.png")).share == 0


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_a_live_result_is_read_once(dtype):
    reads = []

    class Live:
        shape = (8, 8)

        def __getitem__(self, window):
            reads.append(window)
            return np.zeros(self.shape, dtype)[window]

        tile = __getitem__

    Live.dtype = np.dtype(dtype)
    assert score_damage(remember(Live(), Record(kind="damage"))).share == 0
    assert len(reads) == 1
