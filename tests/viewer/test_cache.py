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


def test_folder_goes_with_its_owner(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda *_, **__: tmp_path)
    folder = cache.TileFolder(needed=1)
    folder.put((0, 1024), np.eye(3))
    assert np.array_equal(folder.get((0, 1024)), np.eye(3))
    del folder
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_wall_that_would_fill_the_disk_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda *_, **__: tmp_path)
    with pytest.raises(MuralError, match="free some space"):
        cache.TileFolder(needed=10**18)
