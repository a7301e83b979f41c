import json

import dask.array as da
import numpy as np
import pytest
import tifffile
import zarr
from PIL import Image

import napari_mural as nm
from napari_mural.io import open_scan, read_record
from napari_mural.records import Record, Step

LOSSLESS = [".png", ".tif", ".ome.tif", ".ome.zarr"]
RECORD = Record(
    kind="drawing",
    source='北壁 <&"> (1).jpg',
    pixel_size_mm=0.35,
    scale=1.5,
    generated=True,
    steps=(Step(stage="lines", parameters={"scale": 1.5}, model_sha256="ab" * 32),),
)


def pixels(path):
    return open_scan(path).levels[0][:]


@pytest.mark.parametrize("suffix", LOSSLESS)
@pytest.mark.parametrize("depth", ["u1", "u2", ">u2"])
@pytest.mark.parametrize("channels", [[0], [0, 1], [0, 1, 2], [0, 1, 2, 0]], ids=len)
def test_pixels_come_back(tmp_path, paint, suffix, depth, channels):
    image = (paint(37, 601)[..., channels] * np.uint16(1 if depth == "u1" else 251)).astype(depth)
    nm.imwrite(tmp_path / f"壁 [1]{suffix.upper()}", image)
    expected = image[..., {1: [0, 0, 0], 2: [0, 0, 0, 1]}.get(len(channels), slice(None))]
    assert np.array_equal(pixels(tmp_path / f"壁 [1]{suffix.upper()}"), expected)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("suffix", LOSSLESS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 70_001), (20_001, 1), (3, 3)])
def test_a_pixel_and_a_long_strip(tmp_path, suffix, shape):
    image = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    nm.imwrite(tmp_path / f"a{suffix}", image)
    assert np.array_equal(pixels(tmp_path / f"a{suffix}")[..., 0], image)


@pytest.mark.parametrize("suffix", LOSSLESS)
def test_any_lazy_array_is_streamed(tmp_path, paint, suffix, all_large):
    wall = paint(1100, 1300)
    reports = []
    lazy = 255 - da.from_array(wall, (300, 700, 1))
    nm.imwrite(tmp_path / f"a{suffix}", lazy, progress=lambda *report: reports.append(report))
    assert np.array_equal(pixels(tmp_path / f"a{suffix}"), 255 - wall)
    assert reports == sorted(reports)
    assert reports[0][0] == 0
    assert reports[-1][0] == reports[-1][1]


@pytest.mark.parametrize("suffix", [*LOSSLESS, ".jpg"])
@pytest.mark.parametrize("large", [False, True])
def test_the_record_travels_inside_the_file(tmp_path, picture, suffix, large, request):
    if large:
        request.getfixturevalue("all_large")
    nm.imwrite(tmp_path / f"a{suffix}", picture, record=RECORD)
    assert nm.record_of(nm.imread(tmp_path / f"a{suffix}")) == RECORD
    nm.imwrite(tmp_path / "copy.png", nm.imread(tmp_path / f"a{suffix}"))
    assert read_record(tmp_path / "copy.png") == RECORD
    assert np.abs(pixels(tmp_path / "copy.png").astype(int) - picture).max() <= 5


def test_a_resized_result_loses_its_pixel_size(tmp_path, picture):
    nm.imwrite(tmp_path / "a.tif", picture, record=RECORD)
    with Image.open(tmp_path / "a.tif") as image:
        image.resize((50, 35)).save(tmp_path / "b.tif", description=image.tag_v2[270])
    record = read_record(tmp_path / "b.tif")
    assert (record.kind, record.pixel_size_mm, record.scale) == ("drawing", None, None)


@pytest.mark.parametrize("suffix", LOSSLESS)
def test_a_chance_of_damage_keeps_its_meaning(tmp_path, suffix):
    half = np.float32(0.5)
    chance = np.array([[0, 0.1, np.nextafter(half, 0), half, 0.9, 1]], np.float32)
    nm.imwrite(tmp_path / f"a{suffix}", chance)
    back = pixels(tmp_path / f"a{suffix}")[..., 0] / 65535
    assert np.allclose(back, chance, atol=1e-5)
    assert np.array_equal(back >= 0.5, chance >= 0.5)


def test_a_boolean_mask_is_black_and_white(tmp_path):
    nm.imwrite(tmp_path / "a.png", np.eye(4, dtype=bool))
    with Image.open(tmp_path / "a.png") as image:
        assert np.array_equal(image, np.eye(4) * 255)


def test_other_programs_see_the_pyramid_and_the_pixel_size(tmp_path, paint):
    wall = paint(600, 1100)
    for suffix in LOSSLESS:
        nm.imwrite(tmp_path / f"a{suffix}", wall, record=RECORD)
    with tifffile.TiffFile(tmp_path / "a.ome.tif") as tiff:
        assert [level.shape[1] for level in tiff.series[0].levels] == [1100, 550, 275]
        assert 'PhysicalSizeX="0.35" PhysicalSizeXUnit="mm"' in tiff.ome_metadata
        halved = wall.reshape(300, 2, 550, 2, 3).mean(axis=(1, 3))
        assert np.abs(tiff.series[0].levels[1].asarray() - halved).max() <= 0.5
    group = zarr.open_group(tmp_path / "a.ome.zarr", mode="r")
    image = group.attrs["multiscales"][0]
    assert image["datasets"][1]["coordinateTransformations"][0]["scale"] == [1, 0.7, 0.7]
    assert [axis.get("unit") for axis in image["axes"]] == [None, "millimeter", "millimeter"]
    assert np.array_equal(np.moveaxis(group["0"][:], 0, 2), wall)
    for name in ("a.png", "a.tif"):
        with Image.open(tmp_path / name) as opened:
            assert float(opened.info["dpi"][0]) == pytest.approx(25.4 / 0.35, rel=1e-3)
            assert np.array_equal(opened, wall)
    with Image.open(tmp_path / "a.png") as opened:
        assert json.loads(opened.text["napari-mural"])["record"]["generated"]


@pytest.mark.parametrize(
    ("name", "image", "cause"),
    [
        ("a.gif", np.zeros((4, 4), "u1"), "ends in .png"),
        ("a.png", np.zeros((2, 9, 9), "u1"), "shape"),
        ("a.png", np.zeros((0, 9), "u1"), "shape"),
        ("a.png", np.full((4, 4), 90.0), "rescale"),
        ("a.tif", np.full((4, 4), 300), "rescale"),
        ("a.tif", np.zeros((4, 4), complex), "complex"),
        ("a.jpg", np.zeros((1, 70_000), "u1"), "too large for JPEG"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, name, image, cause):
    with pytest.raises(nm.MuralError, match=f"{name}: .*{cause}"):
        nm.imwrite(tmp_path / name, image)
    assert not list(tmp_path.iterdir())
