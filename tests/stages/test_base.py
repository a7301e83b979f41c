import inspect
import pickle
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
import zarr

import napari_mural as nm
from napari_mural.models.weights import shipped

PHOTO_STAGES = [nm.enhance, nm.extract_lines, nm.draw_lines, nm.detect_damage, nm.heat_map]
every_stage = pytest.mark.parametrize("stage", PHOTO_STAGES)


@every_stage
def test_result_is_the_same_for_any_chunking(stage, sample):
    strip = sample.photo[400:500, :1300]
    eager = stage(strip)
    assert isinstance(eager, np.ndarray)
    assert eager.shape[:2] == strip.shape[:2]
    for source in (da.from_array(strip, (37, 211, 1)), zarr.array(strip, chunks=(64, 64, 3))):
        lazy = stage(source)
        assert isinstance(lazy, da.Array)
        assert lazy.dtype == eager.dtype
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(lazy)).compute(), eager)


def test_a_lazy_input_is_only_sampled():
    touched = []

    def block(block_id=None):
        touched.append(block_id)
        return np.full((2048, 2048), 180, np.uint8)

    chunks = ((2048,) * 36,) * 2
    wall = da.map_blocks(block, chunks=chunks, meta=np.empty((0, 0), np.uint8))
    nm.refine_lines(nm.extract_lines(nm.enhance(wall)))
    assert len(touched) == 16


@every_stage
@pytest.mark.parametrize(
    "convert",
    [
        lambda rgb: rgb.astype(np.uint16) * 257,
        lambda rgb: (rgb.astype(np.uint16) * 257).astype(">u2"),
        lambda rgb: rgb / 255,
        lambda rgb: rgb.astype(np.int64),
        lambda rgb: np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)]),
        np.asfortranarray,
    ],
)
def test_every_pixel_type_gives_the_same_result(stage, convert, photo):
    np.testing.assert_array_equal(stage(convert(photo[:96, :96])), stage(photo[:96, :96]))


def test_grey_is_colour_with_equal_channels(photo):
    grey = photo[..., 1]
    expected = nm.draw_lines(np.dstack([grey] * 3))
    np.testing.assert_array_equal(nm.draw_lines(grey), expected)
    np.testing.assert_array_equal(nm.draw_lines(grey[..., None]), expected)


@every_stage
@pytest.mark.parametrize("shape", [(1, 1), (1, 1500), (1100, 2)])
@pytest.mark.parametrize("scale", [None, 0.5, 3])
def test_tiny_images_and_strips_work(stage, shape, scale):
    assert stage(np.full((*shape, 3), 150, np.uint8), scale=scale).shape[:2] == shape


@pytest.mark.parametrize("hide", ["alpha", "nan"])
def test_transparent_pixels_and_their_border_stay_blank(hide):
    hidden = np.hypot(*(np.indices((200, 200)) - 100)) < 60
    if hide == "alpha":
        wall = np.full((200, 200, 4), (190, 160, 120, 255), np.uint8)
        wall[hidden] = 0
    else:
        wall = np.where(hidden, np.nan, 0.7)
    assert nm.draw_lines(wall).min() >= 128
    assert nm.detect_damage(wall)[hidden].max() == 0


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((3, 40, 40), np.uint8), r"shape \(3, 40, 40\)"),
        (np.zeros((2, 40, 40, 3), np.uint8), "shape"),
        (np.zeros((0, 40), np.uint8), "shape"),
        (np.zeros((40, 40), complex), "complex"),
        (np.full((40, 40), 200.0), "rescale them to 0..1"),
        ("wall.png", "imread"),
    ],
)
def test_unsuitable_input_gets_one_line(image, cause):
    with pytest.raises(nm.MuralError, match=cause) as error:
        nm.draw_lines(image)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "bad", [{"scale": 0}, {"scale": float("nan")}, {"clip": 2}, {"device": "tpu"}]
)
def test_a_bad_parameter_is_named(bad, photo):
    with pytest.raises(nm.MuralError, match=f"^{next(iter(bad))}="):
        nm.draw_lines(photo, **bad)


def test_a_result_is_not_taken_for_a_photograph(photo):
    with pytest.raises(nm.MuralError, match="is a line drawing: choose a photograph"):
        nm.detect_damage(nm.draw_lines(photo))


def test_a_result_records_how_it_was_made(photo):
    record = nm.record_of(nm.draw_lines(photo, clip_limit=3, scale=2))
    assert (record.kind, record.scale, record.generated) == ("drawing", 2, True)
    assert [step.stage for step in record.steps] == ["enhance", "lines", "refine"]
    assert record.steps[0].parameters["clip_limit"] == 3
    assert record.steps[1].model_sha256 == shipped()["lines"]["sha256"]


def test_functions_document_their_parameters():
    assert inspect.signature(nm.enhance).parameters["clip_limit"].default == 1.5
    assert "clip limit" in nm.draw_lines.__doc__


def test_importing_loads_neither_torch_nor_qt():
    code = "import sys, napari_mural as nm; nm.draw_lines; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "qtpy", "napari", "dask"} & set(loaded)
