import gc

import numpy as np
import pytest

from napari_mural.errors import MuralError
from napari_mural.viewer import cache


def test_cache_keeps_its_budget_by_dropping_what_was_used_longest_ago():
    tiles = cache.TileCache(budget=200)
    for name in "ab":
        tiles.put((0, name), np.zeros(100, np.uint8))
    tiles.get((0, "a"))
    tiles.put((0, "c"), np.zeros(100, np.uint8))
    assert [tiles.get((0, name)) is not None for name in "abc"] == [True, False, True]
    assert tiles.used == 200


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("NAPARI_MURAL_CACHE", str(tmp_path))
    return tmp_path


def test_folder_goes_with_its_owner(root):
    folder, tile = cache.LiveFolder(np.empty((3, 1027)), 1024), np.s_[0:3, 1024:1027]
    folder.put(tile, np.eye(3))
    assert np.array_equal(folder.get(tile), np.eye(3))
    del folder
    gc.collect()
    assert not list(root.iterdir())


def test_what_a_crash_left_is_removed_and_a_folder_in_use_is_not(root):
    used, left = cache.LiveFolder(np.eye(3), 1024), root / "napari-mural-live-crashed"
    left.mkdir()
    (left / "lock").touch()
    new = cache.LiveFolder(np.eye(3), 1024)
    assert set(root.iterdir()) == {used.folder, new.folder}


def test_wall_that_would_fill_the_disk_is_refused(root):
    with pytest.raises(MuralError, match="free some space"):
        cache.LiveFolder(np.broadcast_to(np.uint8(0), (10**9, 10**9)), 1024)
