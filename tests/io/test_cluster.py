"""The same graphs on a real cluster of two processes, on loopback."""

import os

import numpy as np
import pytest
import tifffile
from typer.testing import CliRunner

import napari_mural as nm
from napari_mural.cli import app
from napari_mural.io.blocks import TileFolder
from napari_mural.io.level import Level

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        yield cluster


@pytest.fixture
def wall(tmp_path, paint):
    tifffile.imwrite(tmp_path / "wall.tif", paint(200, 24 * 1024), tile=(208, 256))
    return tmp_path / "wall.tif"


def forbid_tiles_here(monkeypatch):
    monkeypatch.setattr(TileFolder, "put", None)
    monkeypatch.setattr(Level, "__getitem__", None)


def test_the_job_survives_a_killed_worker(tmp_path, wall, cluster, monkeypatch):
    result = nm.enhance(nm.imread(wall), scale=1)
    expected = result.compute()
    with distributed.Client(cluster) as client, monkeypatch.context() as patch:
        forbid_tiles_here(patch)
        victims = list(client.run(os.getpid).values())[:1]

        def kill(done, total):
            if done and victims:
                assert len(list(tmp_path.rglob("*.tile"))) < 24
                psutil.Process(victims.pop()).kill()

        nm.imwrite(tmp_path / "a.tif", result, progress=kill)
    assert not victims
    assert np.array_equal(tifffile.imread(tmp_path / "a.tif"), expected)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tif", "wall.tif"]


def test_the_command_hands_its_tiles_to_a_scheduler(tmp_path, wall, cluster, monkeypatch):
    expected = nm.enhance(nm.imread(wall), scale=1).compute()
    forbid_tiles_here(monkeypatch)
    options = ["--scale", "1", "--scheduler", cluster.scheduler_address]
    done = CliRunner().invoke(app, ["enhance", str(wall), "-o", str(tmp_path / "a.tif"), *options])
    assert done.exit_code == 0, done.output
    assert np.array_equal(tifffile.imread(tmp_path / "a.tif"), expected)


def test_a_workers_complaint_reaches_the_user(tmp_path, wall, cluster):
    result = nm.enhance(nm.imread(wall), scale=1)
    wall.unlink()
    with distributed.Client(cluster), pytest.raises(nm.MuralError, match="a worker cannot see"):
        nm.imwrite(tmp_path / "a.tif", result)
    assert not list(tmp_path.iterdir())
