"""A file that is damaged, unclear or impossible is refused in one line, by name."""

import json
import pickle
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import tifffile
import zarr
from PIL import Image, PngImagePlugin

from napari_mural import MuralError, imread, imwrite


def refusal(path):
    with pytest.raises(MuralError) as caught:
        np.asarray(imread(path))
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.fixture
def noise():
    return np.random.default_rng(0).integers(0, 256, (120, 160, 3), dtype=np.uint8)


@pytest.mark.parametrize("kept", [0.001, 0.5, 0.97])
@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        *((suffix, {}) for suffix in (".png", ".jpg", ".webp", ".bmp", ".jp2", ".tif")),
        (".jpg", {"progressive": True}),
        (".tif", {"compression": "tiff_lzw"}),
    ],
)
def test_truncated_files_are_refused(tmp_path, noise, suffix, options, kept):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(noise).save(path, **options)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept) + 12])
    assert "truncated or corrupt" in refusal(path)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".png", {}),
        (".jpg", {}),
        (".tif", {"compression": "tiff_adobe_deflate"}),
        (".tif", {"compression": "tiff_lzw"}),
    ],
)
def test_a_zeroed_sector_is_refused(tmp_path, noise, suffix, options):
    path = tmp_path / f"a{suffix}"
    Image.fromarray(noise).save(path, **options)
    content = bytearray(path.read_bytes())
    content[4096:8192] = bytes(4096)
    path.write_bytes(content)
    assert "truncated or corrupt" in refusal(path)


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}])
def test_a_jpeg_of_a_blank_mask_is_sound_but_not_with_zeros_for_its_end(tmp_path, options):
    path = tmp_path / "a.jpg"
    Image.new("L", (1000, 1000)).save(path, **options)
    assert np.asarray(imread(path)).max() == 0
    path.write_bytes(path.read_bytes()[:-300] + bytes(300))
    assert "truncated or corrupt" in refusal(path)


def test_padding_in_a_jpeg_header_is_no_fault(tmp_path, noise):
    path = tmp_path / "a.jpg"
    Image.fromarray(noise).save(path)
    clean = np.asarray(imread(path))
    path.write_bytes(path.read_bytes().replace(b"\xff\xc4", b"\0\0\xff\xc4", 1))
    assert np.array_equal(imread(path).compute(), clean)
    path.write_bytes(path.read_bytes()[:5000])
    assert "truncated or corrupt" in refusal(path)


def test_what_is_no_image_says_what_it_is(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "page.jpg").write_text("<html>Not found</html>")
    (tmp_path / "DSC_1.NEF").write_bytes(b"MM\0*" + bytes(99))
    assert "no such file" in refusal(tmp_path / "missing.png")
    assert "empty" in refusal(tmp_path / "empty.png").split(": ")[1]
    assert "not a TIFF, PNG" in refusal(tmp_path / "page.jpg")
    assert "camera RAW" in refusal(tmp_path / "DSC_1.NEF")
    assert "a folder" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "cause"),
    [
        ((5, 20, 30), "u1", {}, "stack of 5"),
        ((3, 20, 30), "u1", {"photometric": "minisblack"}, "stack of 3"),
        ((2, 20, 30, 3), "u1", {}, "stack of 2"),
        ((20, 30, 8), "u2", {"photometric": "minisblack", "planarconfig": "contig"}, "8 bands"),
        ((6, 20, 30), "u2", {"ome": True, "metadata": {"axes": "CYX"}}, "6 bands"),
        ((20, 30), "u2", {"extratags": [(50706, "B", 4, (1, 4, 0, 0))]}, "camera RAW"),
        ((20, 30), "f4", {}, "rescale them to 0..1"),
        ((20, 30, 3), "u1", {"photometric": "ycbcr"}, "rare colour space"),
        ((20, 30), "c8", {}, "not colours"),
    ],
)
def test_unclear_tiffs_name_the_cause(tmp_path, shape, dtype, options, cause):
    tifffile.imwrite(tmp_path / "a.tif", np.full(shape, 200, dtype), **options)
    assert cause in refusal(tmp_path / "a.tif")


def test_pages_of_different_sizes_are_a_stack(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(np.zeros((900, 600), np.uint8))
        tiff.write(np.zeros((500, 800), np.uint8))
    assert "stack of 2" in refusal(tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", [".webp", ".png"])
def test_an_animation_is_a_stack(tmp_path, noise, suffix):
    frames = [Image.fromarray(noise), Image.fromarray(255 - noise)]
    frames[0].save(tmp_path / f"a{suffix}", save_all=True, append_images=frames[1:])
    assert "stack of 2" in refusal(tmp_path / f"a{suffix}")


def test_a_record_from_a_later_version_is_not_guessed_at(tmp_path, noise):
    texts = PngImagePlugin.PngInfo()
    texts.add_text("napari-mural", '{"napari_mural":2}')
    Image.fromarray(noise).save(tmp_path / "a.png", pnginfo=texts)
    assert "later version" in refusal(tmp_path / "a.png")


@pytest.mark.parametrize(
    "codec", [{"compressor": {"id": "pickle"}}, {"filters": [{"id": "pickle"}]}]
)
def test_a_zarr_is_never_unpickled(tmp_path, codec):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    path = tmp_path / "a.zarr"
    zarr.create_array(path, shape=(4, 4), dtype="u1", zarr_format=2, compressors=None)
    header = json.loads((path / ".zarray").read_text()) | codec
    (path / ".zarray").write_text(json.dumps(header))
    (path / "0.0").write_bytes(pickle.dumps(Touch()))
    refusal(path)
    assert not (tmp_path / "ran").exists()


def test_our_zarr_with_a_chunk_missing_is_refused(tmp_path, noise):
    imwrite(tmp_path / "a.zarr", noise)
    (tmp_path / "a.zarr/0/1/0/0").unlink()
    assert "truncated or corrupt" in refusal(tmp_path / "a.zarr")


def png_claiming(side, interlaced=False, height=None):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    header = struct.pack(">IIBBBBB", side, height or side, 8, 2, 0, 0, interlaced)
    rows = chunk(b"IDAT", zlib.compress(bytes(10**6)))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + rows + chunk(b"IEND", b"")


def tiff_claiming(path, compression="zlib", **tags):
    tifffile.imwrite(path, np.zeros((16, 16), np.uint8), compression=compression, metadata=None)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for name, value in tags.items():
            tiff.pages.first.tags[name].overwrite(value, dtype="I")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on address space")
def test_impossible_headers_are_refused_under_a_cap_on_memory_and_time(tmp_path, noise, cache):
    (tmp_path / "past-limit.png").write_bytes(png_claiming(900_000))
    (tmp_path / "fills-disk.png").write_bytes(png_claiming(200_000))
    (tmp_path / "interlaced.png").write_bytes(png_claiming(30_000, interlaced=True))
    tiff_claiming(tmp_path / "past-limit.tif", ImageWidth=2**31, ImageLength=2**31)
    tiff_claiming(tmp_path / "strip.tif", ImageWidth=10**5, ImageLength=10**5, RowsPerStrip=10**5)
    tiff_claiming(tmp_path / "row.tif", ImageWidth=900_000_000, ImageLength=1)
    tiff_claiming(
        tmp_path / "raw.tif", None, ImageWidth=10**5, ImageLength=10**5, RowsPerStrip=10**5
    )
    (tmp_path / "wide.png").write_bytes(png_claiming(9_000_000, height=100))
    planes = tmp_path / "planes.ome.tif"
    tifffile.imwrite(planes, noise)
    tifffile.tiffcomment(planes, tifffile.tiffcomment(planes).replace('T="1"', f'T="{10**9}"'))
    zarr.create_array(tmp_path / "row.zarr", shape=(1, 10**11), chunks=(1, 1024), dtype="u1")
    zarr.create_array(tmp_path / "specks.zarr", shape=(2000, 2000), chunks=(1, 1), dtype="u1")
    zarr.create_array(tmp_path / "one.zarr", shape=(40000,) * 2, chunks=(40000,) * 2, dtype="u1")
    zarr.create_array(tmp_path / "past-limit.zarr", shape=(10**6, 10**6), dtype="u1")
    zarr.create_array(tmp_path / "chunk.zarr", shape=(9, 9), chunks=(10**6, 10**6), dtype="u1")
    for name, marker, offset, size in [
        ("a.jpg", b"\xff\xc2", 5, struct.pack(">HH", 65000, 65000)),
        ("a.bmp", b"BM", 18, struct.pack("<ii", 30000, 30000)),
        ("a.j2k", b"\xff\x51", 6, struct.pack(">6I", 30000, 30000, 0, 0, 30000, 30000)),
    ]:
        Image.fromarray(noise).save(tmp_path / name, progressive=True)
        content = bytearray((tmp_path / name).read_bytes())
        start = content.index(marker) + offset
        content[start : start + len(size)] = size
        (tmp_path / name).write_bytes(content)
    script = """
import resource, sys
from napari_mural import MuralError
from napari_mural.io import open_scan
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for path in sys.argv[1:]:
    try:
        open_scan(path)
    except MuralError as error:
        print(error)
"""
    paths = sorted(map(str, tmp_path.iterdir()))
    command = [sys.executable, "-c", script, *paths]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    lines = done.stdout.splitlines()
    assert [line.split(": ")[0] for line in lines] == paths
    assert all("100 gigapixels" in line for line in lines if "past-limit" in line)
    assert not any("does not fit" in line or "out of memory" in line for line in lines)
    assert not list(cache.rglob("*.tile"))
