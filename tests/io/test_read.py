"""Files as people have them give the pixels of a clean PNG."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import imagecodecs
import numpy as np
import pytest
import pyvips
import tifffile
import zarr
from dask.base import tokenize
from PIL import Image, ImageOps

from napari_mural import MuralError, imread, record_of
from napari_mural.io import open_scan

TIFFS = {
    "plain": {},
    "big-endian": {"byteorder": ">"},
    "bigtiff": {"bigtiff": True},
    "lzw strips": {"compression": "lzw", "rowsperstrip": 9, "predictor": True},
    "one deflated strip": {"compression": "zlib", "rowsperstrip": 999},
    "packbits": {"compression": "packbits"},
    "tiles": {"tile": (32, 48)},
    "zstd tiles": {"tile": (16, 16), "compression": "zstd", "byteorder": ">"},
    "ome": {"ome": True},
}


def pixels(path):
    return np.asarray(imread(path))


def error(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).max()


@pytest.fixture(params=["small", "large"])
def any_size(request):
    if request.param == "large":
        request.getfixturevalue("all_large")


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
@pytest.mark.parametrize("options", TIFFS.values(), ids=TIFFS)
def test_every_tiff_layout_is_exact(tmp_path, picture, options, depth, planar, any_size):
    picture = picture.astype(depth) * (1 if depth is np.uint8 else 251)
    stored = np.moveaxis(picture, 2, 0) if planar else picture
    layout = "separate" if planar else "contig"
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", planarconfig=layout, **options)
    image = imread(tmp_path / "a.tif")
    assert isinstance(image, da.Array)
    assert image.dtype == depth
    assert np.array_equal(image.compute(), picture)
    assert np.array_equal(image[13:61, 29:90].compute(), picture[13:61, 29:90])


@pytest.mark.parametrize(
    ("kind", "options", "tolerance"),
    [
        ("PNG", {}, 0),
        ("BMP", {}, 0),
        ("WEBP", {"lossless": True}, 0),
        ("JPEG2000", {}, 0),
        ("JPEG2000", {"tile_size": (32, 24), "num_resolutions": 3, "mct": 1}, 0),
        ("JPEG2000", {"tile_size": (32, 32), "num_resolutions": 3, "no_jp2": True}, 0),
        ("JPEG2000", {"tile_size": (48, 48), "num_resolutions": 3, "offset": (5, 3)}, 0),
        ("JPEG", {"quality": 98, "subsampling": 0}, 5),
        ("JPEG", {"quality": 98, "subsampling": 0, "progressive": True}, 5),
        ("TIFF", {"compression": "jpeg", "quality": 98}, 5),
    ],
)
def test_content_decides_the_format(tmp_path, picture, kind, options, tolerance, any_size):
    path = tmp_path / "第220窟 (north) [1].PNG"
    Image.fromarray(picture).save(path, kind, **options)
    assert error(pixels(path), picture) <= tolerance
    assert record_of(imread(path)).source == path.name


def test_jpeg_tiles_in_ycbcr_become_rgb(tmp_path, picture):
    tifffile.imwrite(tmp_path / "a.tif", picture, compression="jpeg", tile=(32, 32))
    assert np.abs(pixels(tmp_path / "a.tif").astype(int) - picture).mean() < 2


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_pictures_come_upright(tmp_path, picture, orientation, suffix):
    image = Image.fromarray(picture)
    exif = image.getexif()
    exif[274] = orientation
    path = tmp_path / f"a{suffix}"
    if suffix == ".tif":
        tifffile.imwrite(path, picture, extratags=[(274, "H", 1, orientation)])
    else:
        image.save(path, exif=exif, lossless=True, quality=98, subsampling=0)
    upright = np.asarray(ImageOps.exif_transpose(image))
    assert error(open_scan(path).levels[0][5:40, 11:66], upright[5:40, 11:66]) <= 5


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [(mode, suffix) for mode in ("L", "P", "1") for suffix in (".png", ".tif", ".bmp")]
    + [("LA", ".png"), ("LA", ".tif"), ("RGBA", ".png"), ("RGBA", ".tif"), ("RGBA", ".jp2")]
    + [("CMYK", ".tif"), ("L", ".jp2")],
)
def test_every_mode_becomes_rgb(tmp_path, picture, mode, suffix):
    image = Image.fromarray(picture).convert(mode)
    if "A" in mode:
        image.putalpha(Image.fromarray(picture[..., 0]))
    image.save(tmp_path / f"a{suffix}")
    expected = np.asarray(image.convert("RGBA" if "A" in mode else "RGB"))
    assert error(pixels(tmp_path / f"a{suffix}"), expected) == 0


def test_fax_tiff_with_zero_for_white(tmp_path, picture):
    ink = picture[..., 0] < 120
    tifffile.imwrite(tmp_path / "a.tif", ink, photometric="miniswhite")
    Image.fromarray(~ink).save(tmp_path / "b.tif", compression="group4")
    for name in ("a.tif", "b.tif"):
        assert np.array_equal(pixels(tmp_path / name)[..., 1], np.where(ink, 0, 255))


def test_sixteen_bit_png_keeps_its_bits(tmp_path, picture):
    deep = picture.astype(np.uint16) * 251
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    assert np.array_equal(pixels(tmp_path / "a.png"), deep)


def test_twelve_bits_reach_white(tmp_path):
    ramp = np.array([[0, 2048, 4095]] * 40, np.uint16).repeat(20, axis=1)
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(ramp, bitspersample=12, level=0))
    assert pixels(tmp_path / "a.jp2")[0, ::20, 0].tolist() == [0, 32776, 65535]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_float_is_srgb_encoded(tmp_path, picture, dtype, any_size):
    tifffile.imwrite(tmp_path / "a.tif", (picture / 255).astype(dtype), photometric="rgb")
    assert error((pixels(tmp_path / "a.tif") / 257).round(), picture) == 0


def test_nan_is_transparent(tmp_path, picture, any_size):
    values = (picture / 255).astype(np.float32)
    values[:10, :20] = np.nan
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb")
    assert np.array_equal(pixels(tmp_path / "a.tif")[..., 3] == 0, np.isnan(values[..., 0]))


def test_premultiplied_alpha_is_undone(tmp_path, picture):
    stored = np.dstack([picture // 2, np.full(picture.shape[:2], 128, np.uint8)])
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    assert error(pixels(tmp_path / "a.tif")[..., :3], picture) <= 2


def test_a_saved_selection_is_not_alpha(tmp_path, picture):
    stored = np.dstack([picture, np.zeros(picture.shape[:2], np.uint8)])
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=["unspecified"])
    assert np.array_equal(pixels(tmp_path / "a.tif"), picture)


@pytest.mark.parametrize(
    ("profile", "name", "depth", "tolerance"),
    [
        ("p3", "a.png", 8, 2),
        ("p3", "a.png", 16, 1),
        ("p3", "a.tif", 16, 1),
        ("p3", "a.jpg[Q=100]", 8, 6),
        ("p3", "a.webp[lossless]", 8, 2),
    ],
)
def test_icc_profiles_are_applied(tmp_path, picture, profile, name, depth, tolerance):
    source = pyvips.Image.new_from_array(picture, interpretation="srgb")
    wide = source.icc_transform(profile, input_profile="srgb", depth=depth)
    wide.write_to_file(str(tmp_path / name))
    unit = 257 if depth == 16 else 1
    assert error(wide.numpy() // unit, picture) > 10
    assert error((pixels(tmp_path / name.split("[")[0]) / unit).round(), picture) <= tolerance


@pytest.mark.parametrize(
    ("primaries", "white", "gamma"),
    [
        ([0.64, 0.33, 0.21, 0.71, 0.15, 0.06], [0.3127, 0.3290], 563 / 256),
        ([0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001], [0.3457, 0.3585], 1.8),
    ],
    ids=["Adobe RGB", "ProPhoto"],
)
def test_the_wide_spaces_of_photographers(tmp_path, picture, primaries, white, gamma, any_size):
    profile = imagecodecs.cms_profile("rgb", primaries=primaries, whitepoint=white, gamma=gamma)
    srgb = imagecodecs.cms_profile("srgb")
    wide = imagecodecs.cms_transform(
        picture, srgb, profile, colorspace="rgb", outdtype=np.uint16, intent=1
    )
    tifffile.imwrite(tmp_path / "a.tif", wide, iccprofile=profile)
    assert error(wide // 257, picture) > 10
    assert error((pixels(tmp_path / "a.tif") / 257).round(), picture) <= 1


def test_a_grey_profile_is_applied(tmp_path):
    linear = imagecodecs.cms_profile("gray", gamma=1.0)
    Image.new("L", (4, 4), 55).save(tmp_path / "a.png", icc_profile=linear)
    assert pixels(tmp_path / "a.png")[0, 0].tolist() == [128] * 3


def test_an_srgb_profile_changes_nothing(tmp_path, picture):
    pyvips.Image.new_from_array(picture).pngsave(tmp_path / "a.png", profile="srgb")
    assert np.array_equal(pixels(tmp_path / "a.png"), picture)


@pytest.mark.parametrize("name", ["a.tif", "a.jpg[Q=100]"])
def test_cmyk_goes_through_its_profile(tmp_path, picture, name):
    source = pyvips.Image.new_from_array(picture, interpretation="srgb")
    inks = source.icc_transform("cmyk", input_profile="srgb", black_point_compensation=True)
    inks.write_to_file(str(tmp_path / name))
    assert np.abs(pixels(tmp_path / name.split("[")[0]).astype(int) - picture).mean() < 3


def test_untagged_cmyk_jpeg(tmp_path, picture):
    Image.fromarray(picture).convert("CMYK").save(tmp_path / "a.jpg", quality=100)
    assert error(pixels(tmp_path / "a.jpg"), picture) <= 3


def test_lab_becomes_srgb(tmp_path, picture):
    Image.fromarray(picture).convert("LAB").save(tmp_path / "a.tif")
    assert error(pixels(tmp_path / "a.tif"), picture) <= 4


@pytest.mark.parametrize("flag", [0, 1])
@pytest.mark.parametrize("first", [False, True])
def test_a_thumbnail_page_is_passed_over(tmp_path, picture, first, flag):
    pages = [(picture, 0), (picture[::5, ::5], flag)]
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for page, reduced in pages[:: -1 if first else 1]:
            tiff.write(page, subfiletype=reduced, metadata=None)
    assert np.array_equal(pixels(tmp_path / "a.tif"), picture)


def test_three_channel_pages_are_rgb(tmp_path, picture):
    planes = np.moveaxis(picture, 2, 0)
    sizes = {"PhysicalSizeX": 250, "PhysicalSizeY": 250, "axes": "CYX"}
    tifffile.imwrite(tmp_path / "a.ome.tif", planes, photometric="minisblack", metadata=sizes)
    assert np.array_equal(pixels(tmp_path / "a.ome.tif"), picture)
    assert open_scan(tmp_path / "a.ome.tif").record.pixel_size_mm == 0.25


def test_dpi_is_never_a_pixel_size(tmp_path, picture):
    Image.fromarray(picture).save(tmp_path / "a.tif", dpi=(300, 300))
    assert open_scan(tmp_path / "a.tif").record.pixel_size_mm is None


@pytest.mark.parametrize("subifd", [False, True])
def test_the_files_own_pyramid_is_used(tmp_path, paint, subifd, cache):
    image = pyvips.Image.new_from_array(paint(500, 700), interpretation="srgb")
    image.tiffsave(tmp_path / "a.tif", tile=True, pyramid=True, subifd=subifd)
    levels = open_scan(tmp_path / "a.tif").levels
    assert [level.shape[1] for level in levels] == [700, 350, 175, 87]
    assert error(levels[1][:], paint(250, 350)) <= 2
    assert not any(cache.iterdir())


def test_a_viewer_gets_an_overview_and_a_script_does_not(tmp_path, paint, any_size):
    tifffile.imwrite(tmp_path / "a.tif", paint(41, 4201), tile=(16, 512))
    levels = open_scan(tmp_path / "a.tif").levels
    assert [level.shape for level in levels] == [(41, 4201, 3), (21, 2101, 3), (11, 1051, 3)]
    assert abs(levels[2][:].mean() - levels[0][:].mean()) < 1
    assert len(open_scan(tmp_path / "a.tif", overview=False).levels) == 1


def test_ome_zarr_0_5_with_five_axes_and_twelve_levels(tmp_path, paint):
    wall = paint(8, 4096)
    axes = [{"name": "t"}, {"name": "c", "type": "channel"}, {"name": "z"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "yx"]
    scale = [{"type": "scale", "scale": [1, 1, 1, 500, 500]}]
    datasets = [{"path": str(n), "coordinateTransformations": scale} for n in range(12)]
    ome = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": datasets}]}
    group = zarr.create_group(tmp_path / "a.zarr", attributes={"ome": ome})
    for n in range(12):
        group.create_array(str(n), data=np.moveaxis(wall[:, :: 2**n], 2, 0)[None, :, None].copy())
    scan = open_scan(tmp_path / "a.zarr")
    assert [level.shape[1] for level in scan.levels] == [4096 >> n for n in range(12)]
    assert np.array_equal(scan.levels[0], wall)
    assert scan.record.pixel_size_mm == 0.5


def test_a_plain_zarr_array(tmp_path, picture):
    zarr.create_array(tmp_path / "a.zarr", data=picture, chunks=(32, 32, 3))
    assert np.array_equal(pixels(tmp_path / "a.zarr"), picture)


@pytest.mark.parametrize(
    "key",
    [
        np.s_[...],
        np.s_[3],
        np.s_[-1, -2],
        np.s_[..., 0],
        np.s_[::7, 90:3:-4],
        np.s_[5:5],
        np.s_[60:999, :4, 1:],
        np.s_[2, ..., 1],
    ],
)
def test_a_level_is_sliced_like_an_array(tmp_path, picture, key):
    Image.fromarray(picture).save(tmp_path / "a.png")
    assert np.array_equal(open_scan(tmp_path / "a.png").levels[0][key], picture[key])


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_level_travels_without_its_pixels(tmp_path, paint, name, any_size):
    wall = paint(300, 400)
    Image.fromarray(wall).save(tmp_path / name)
    level = open_scan(tmp_path / name).levels[0]
    assert len(pickle.dumps(level)) < 2000
    arrived = pickle.loads(pickle.dumps(level))
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(arrived.__getitem__, range(300))), wall)
    assert tokenize(arrived) == tokenize(open_scan(tmp_path / name).levels[0])


def test_a_changed_file_is_never_mixed_with_its_old_self(tmp_path, paint, all_large):
    tifffile.imwrite(tmp_path / "a.tif", paint())
    before = imread(tmp_path / "a.tif")
    tifffile.imwrite(tmp_path / "a.tif", paint(80))
    assert imread(tmp_path / "a.tif").name != before.name
    with pytest.raises(MuralError, match=r"a\.tif: it has changed"):
        before.compute()
