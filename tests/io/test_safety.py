"""Whatever goes wrong during a save, earlier work stays whole."""

import errno
import gc
import os
import shutil
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import tifffile
import zarr

import napari_mural as nm
from napari_mural.io.blocks import TileFolder

SUFFIXES = [".png", ".tif", ".ome.tif", ".ome.zarr"]


class Cancelled(Exception):
    pass


def cancel_at(share):
    def progress(done, total):
        if done >= share * total:
            raise Cancelled

    return progress


def same(path, expected):
    return np.array_equal(nm.imread(path).compute(), np.asarray(expected))


@pytest.fixture
def wall(tmp_path, paint):
    """A file that makes 20 tiles."""
    tifffile.imwrite(tmp_path / "wall.tif", paint(40, 20 * 1024))
    return tmp_path / "wall.tif"


@pytest.fixture
def stored(monkeypatch):
    """The windows that are computed and stored."""
    windows, put = [], TileFolder.put
    monkeypatch.setattr(TileFolder, "put", lambda *args: (put(*args), windows.append(args[1])))
    return windows


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_is_replaced_only_when_asked(tmp_path, paint, suffix):
    path = tmp_path / f"a{suffix}"
    nm.imwrite(path, paint())
    with pytest.raises(nm.MuralError, match="already exists"):
        nm.imwrite(path, paint(seed=1))
    assert same(path, paint())
    nm.imwrite(path, paint(seed=1), overwrite=True)
    assert same(path, paint(seed=1))
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "derive",
    [lambda a: a, lambda a: a[5:] // 2, nm.enhance, lambda a: nm.enhance(nm.enhance(a)[::-1])],
)
@pytest.mark.parametrize("spelling", ["wall.tif", "sub/../wall.tif", "soft.tif", "hard.tif"])
def test_an_input_is_never_replaced(tmp_path, wall, derive, spelling):
    (tmp_path / "sub").mkdir()
    (tmp_path / "soft.tif").symlink_to(wall)
    (tmp_path / "hard.tif").hardlink_to(wall)
    before = wall.read_bytes()
    with pytest.raises(nm.MuralError, match=r"is an input|the original"):
        nm.imwrite(tmp_path / spelling, derive(nm.imread(wall)), overwrite=True)
    assert wall.read_bytes() == before


@pytest.mark.parametrize("spelling", ["wall.tif", "Wall.TIF"])
def test_a_result_in_memory_does_not_replace_its_original(wall, spelling):
    result = nm.enhance(nm.imread(wall).compute(), scale=1)
    record = nm.record_of(result).model_copy(update={"source": spelling})
    with pytest.raises(nm.MuralError, match="the original"):
        nm.imwrite(wall, result, record=record, overwrite=True)


def test_a_zarr_input_is_not_replaced_nor_written_into(tmp_path, picture):
    array = zarr.create_array(tmp_path / "a.zarr", data=picture)
    for name in ("a.zarr", "a.zarr/result.png"):
        with pytest.raises(nm.MuralError, match="is an input"):
            nm.imwrite(tmp_path / name, nm.enhance(array), overwrite=True)


def test_a_folder_of_other_things_is_never_replaced(tmp_path, picture):
    (tmp_path / "a.zarr").mkdir()
    (tmp_path / "a.zarr/thesis.txt").touch()
    with pytest.raises(nm.MuralError, match="is a folder"):
        nm.imwrite(tmp_path / "a.zarr", picture, overwrite=True)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("share", [0.3, 0.92, 1])
def test_cancelling_keeps_the_old_file(tmp_path, paint, suffix, share):
    path = tmp_path / f"a{suffix}"
    nm.imwrite(path, paint())
    with pytest.raises(Cancelled):
        nm.imwrite(path, da.zeros((9, 5000), dtype="u1"), overwrite=True, progress=cancel_at(share))
    assert same(path, paint())
    assert list(tmp_path.iterdir()) == [path]


def test_a_killed_job_resumes_with_the_same_pixels(tmp_path, wall, stored):
    script = """
import os, sys, napari_mural as nm
result = nm.enhance(nm.imread(sys.argv[1]), clip_limit=3, smoothing=5, cell=64, scale=1)
nm.imwrite(sys.argv[2], result, progress=lambda done, total: done > total / 2 and os._exit(9))
"""
    output = tmp_path / "a.tif"
    assert subprocess.run([sys.executable, "-c", script, wall, output]).returncode == 9
    assert not output.exists()
    next(tmp_path.rglob("*.tile")).write_bytes(b"torn by a power cut")
    result = nm.enhance(nm.imread(wall), clip_limit=3, smoothing=5, cell=64, scale=1)
    nm.imwrite(output, result)
    assert 1 <= len(stored) <= 10
    assert same(output, result)
    assert sorted(tmp_path.iterdir()) == [output, wall]


@pytest.mark.parametrize("change", ["input", "parameter", "weights"])
def test_a_job_never_resumes_across_a_change(tmp_path, wall, paint, stored, change):
    output, result = tmp_path / "a.tif", nm.enhance(nm.imread(wall), scale=1)
    with pytest.raises(Cancelled):
        nm.imwrite(output, result, progress=cancel_at(0.5))
    assert list(tmp_path.rglob("*.tile"))
    if change == "input":
        tifffile.imwrite(wall, paint(40, 20 * 1024, seed=1))
    result = nm.enhance(nm.imread(wall), scale=1, clip_limit=2 + (change == "parameter"))
    record = nm.record_of(result)
    if change == "weights":
        step = record.steps[0].model_copy(update={"model_sha256": "other"})
        record = record.model_copy(update={"steps": (step,)})
    stored.clear()
    nm.imwrite(output, result, record=record)
    assert len(stored) == 20
    assert same(output, result)


@pytest.mark.parametrize("wrap", [lambda array: array, da.from_zarr])
def test_a_source_that_can_change_unnoticed_is_never_resumed(tmp_path, paint, wrap):
    source = wrap(zarr.create_array(tmp_path / "a.zarr", data=paint(9, 5000)))
    with pytest.raises(Cancelled):
        nm.imwrite(tmp_path / "a.tif", nm.enhance(source, scale=1), progress=cancel_at(0.5))
    assert not list(tmp_path.rglob("*.tile"))


def test_a_second_job_on_one_output_is_turned_away(tmp_path, paint):
    def rival(done, total):
        with pytest.raises(nm.MuralError, match="another job"):
            nm.imwrite(tmp_path / "a.tif", paint(seed=1), overwrite=True)

    nm.imwrite(tmp_path / "a.tif", da.from_array(paint()), progress=rival)
    assert same(tmp_path / "a.tif", paint())


def test_a_file_that_appears_during_the_job_is_kept(tmp_path, picture):
    path = tmp_path / "a.tif"
    with pytest.raises(nm.MuralError, match="already exists"):
        nm.imwrite(path, picture, progress=lambda *_: path.write_text("someone's work"))
    assert path.read_text() == "someone's work"


def test_a_kill_between_two_renames_loses_no_zarr(tmp_path, picture):
    nm.imwrite(tmp_path / "a.zarr", picture)
    (tmp_path / ".a.zarr.partial").mkdir()
    (tmp_path / "a.zarr").rename(tmp_path / ".a.zarr.partial/replaced")
    with pytest.raises(nm.MuralError, match="already exists"):
        nm.imwrite(tmp_path / "a.zarr", 255 - picture)
    assert same(tmp_path / "a.zarr", picture)


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".jpg"])
@pytest.mark.parametrize("wrap", [np.asarray, da.from_array])
def test_a_disk_that_fills_keeps_the_old_file(tmp_path, picture, suffix, wrap):
    resource = pytest.importorskip("resource")
    path = tmp_path / f"a{suffix}"
    nm.imwrite(path, picture)
    before = nm.imread(path).compute()
    noise = np.random.default_rng(0).integers(0, 256, (2000, 2000), dtype=np.uint8)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        with pytest.raises(nm.MuralError, match=r"could not be written.*disk"):
            nm.imwrite(path, wrap(noise), overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert same(path, before)
    assert list(tmp_path.iterdir()) == [path]


def test_a_result_too_large_for_the_disk_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(10**9))
    with pytest.raises(nm.MuralError, match=r"90\.0 GB, and the disk has 1\.0 GB free"):
        nm.imwrite(tmp_path / "a.tif", np.broadcast_to(np.uint8(0), (300_000, 300_000)))
    assert not list(tmp_path.iterdir())


def test_a_read_only_folder_is_named(tmp_path, picture, monkeypatch):
    def refuse(*args, **options):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(nm.MuralError, match=r"a\.png.*Read-only file system"):
        nm.imwrite(tmp_path / "a.png", picture)


def test_a_write_protected_file_is_kept(tmp_path, paint, monkeypatch):
    nm.imwrite(tmp_path / "a.png", paint())
    # Permissions do not bind root.
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(nm.MuralError, match=r"a\.png: it is write-protected"):
        nm.imwrite(tmp_path / "a.png", paint(seed=1), overwrite=True)
    assert same(tmp_path / "a.png", paint())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_disk_without_hard_links_will_do(tmp_path, picture, monkeypatch, suffix):
    def refuse(*args, **options):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    monkeypatch.setattr(os, "link", refuse)
    nm.imwrite(tmp_path / f"a{suffix}", picture)
    assert same(tmp_path / f"a{suffix}", picture)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows names that are not text")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_name_from_a_gbk_archive_will_do(tmp_path, picture, all_large, suffix):
    name = os.fsdecode("壁画".encode("gbk"))
    nm.imwrite(tmp_path / name / f"{name}{suffix}", picture)
    assert same(tmp_path / name / f"{name}{suffix}", picture)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's lists of open files")
@pytest.mark.parametrize("suffix", [*SUFFIXES, ".jpg"])
def test_no_file_stays_open_which_windows_could_not_replace(tmp_path, picture, all_large, suffix):
    gc.disable()
    try:
        nm.imwrite(tmp_path / f"a{suffix}", picture)
        image = nm.imread(tmp_path / f"a{suffix}")
        image.compute()
        held = [str(link.resolve()) for link in Path("/proc/self/fd").iterdir()]
        assert str(tmp_path) not in " ".join(held) + Path("/proc/self/maps").read_text()
    finally:
        gc.enable()
