import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_mural import MuralError
from napari_mural.project.folder import Folder
from napari_mural.project.manifest import Link, Manifest, Picture, Strokes, SurveyWork
from napari_mural.project.parts import Parts, read_array, read_tiles

SHAPE = (300, 512)


def save(folder, parts, tiles, title=""):
    strokes = Strokes(
        name=title, source=None, paint=parts.paint(SHAPE, tiles), survey=SurveyWork(title=title)
    )
    manifest = Manifest(layers=(strokes,))
    parts.keep_only(manifest.parts())
    folder.write(manifest, parts.writers)
    return manifest


def tile(top, label):
    return np.full((min(256, SHAPE[0] - top), 256), label, np.uint8)


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path / "project")
    folder.create()
    return folder


edges = st.sampled_from([0, 256])
edits = st.tuples(edges, edges, st.integers(0, 255), st.text(max_size=8), st.booleans())


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(edits, min_size=1, max_size=5))
def test_the_folder_always_holds_the_last_whole_save(edits):
    with tempfile.TemporaryDirectory() as path:
        folder, tiles = Folder(path), {}
        parts = Parts(folder)
        last = save(folder, parts, tiles), {}
        for top, left, label, title, fails in edits:
            tiles[top, left] = tile(top, label)
            with pytest.MonkeyPatch.context() as patch:
                if fails:
                    patch.setattr(Path, "write_bytes", _full_disk)
                    with pytest.raises(MuralError, match="Free some space"):
                        save(folder, parts, tiles, title)
                else:
                    last = save(folder, parts, tiles, title), dict(tiles)
                    assert {each.name for each in Path(path).glob("parts/*")} == last[0].parts()
            found = Folder(path).read()
            assert found == last[0]
            np.testing.assert_equal(read_tiles(folder, found.layers[0].paint, 256), last[1])


def _full_disk(*_):
    raise OSError(28, "No space left on device")


def test_a_second_window_cannot_overwrite_the_first(folder):
    save(folder, parts := Parts(folder), {})
    other = Folder(folder.path)
    other.read()
    save(folder, parts, {}, "first")
    with pytest.raises(MuralError, match="another window"):
        save(other, Parts(other), {}, "second")
    assert other.read().layers[0].name == "first"


def test_a_folder_with_other_files_is_not_taken_over(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(MuralError, match="not an empty folder"):
        Folder(tmp_path).create()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:40], "truncated or corrupt"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer napari-mural"),
        (lambda text: text.replace('"format": 1', '"format": "1"'), "format Input should be 1"),
        (lambda text: text.replace('.png"', '.png/../../../x.png"'), "damaged"),
        (lambda text: text.replace('"source": null', '"source": 0'), "before its source"),
        (lambda text: text.replace('.png"', '.jpg"'), "missing"),
        (lambda text: text.replace(" 300,", " 3000000000,"), "100 gigapixels"),
    ],
)
def test_a_bad_manifest_is_refused_in_one_line(folder, change, cause):
    save(folder, Parts(folder), {(0, 0): tile(0, 1)})
    file = folder.path / "project.json"
    file.write_text(change(file.read_text()))
    with pytest.raises(MuralError, match=cause) as caught:
        Folder(file).read()
    assert "\n" not in str(caught.value)


def test_links_lead_no_write_out_of_the_folder(folder, tmp_path):
    outside, file = tmp_path / "outside", folder.path / "project.json"
    outside.mkdir()
    save(folder, parts := Parts(folder), {})
    file.rename(outside / "theirs.json")
    file.symlink_to(outside / "theirs.json")
    save(folder, parts, {}, "changed")
    assert json.loads((outside / "theirs.json").read_text())["layers"][0]["name"] == ""
    (folder.path / "parts").symlink_to(outside)
    with pytest.raises(MuralError, match="leads out of the project"):
        save(folder, parts, {(0, 0): tile(0, 1)})
    assert [each.name for each in outside.iterdir()] == ["theirs.json"]


def test_an_array_is_stored_exactly_and_a_pickle_is_refused(folder):
    parts, pixels = Parts(folder), np.random.default_rng(0).random((1100, 7, 3))[:, ::2]
    name = parts.array(pixels)
    folder.write(Manifest(layers=(Picture(name="", pixels=name, shape=(1100, 4)),)), parts.writers)
    np.testing.assert_array_equal(read_array(folder.part(name)), pixels)
    np.save(folder.path / "pickled.npy", np.array([[{}]], object))
    with pytest.raises(MuralError, match="corrupt"):
        read_array(folder.path / "pickled.npy")


def test_a_linked_scan_is_found_beside_a_moved_folder(folder, tmp_path):
    link = Link(relative="../../gone/wall.tif", absolute="C:\\gone\\wall.tif", bytes=3)
    (tmp_path / "wall.tif").write_bytes(b"other")
    with pytest.raises(MuralError, match="missing or has changed"):
        folder.follow(link)
    (tmp_path / "wall.tif").write_bytes(b"abc")
    assert folder.follow(link) == (tmp_path / "wall.tif").resolve()


def test_a_small_project_cannot_fill_the_memory_with_one_tile(folder):
    stored = save(folder, Parts(folder), {(0, 0): tile(0, 1)}).model_dump(mode="json")
    stored["layers"][0]["paint"]["tiles"] *= 20_000
    (folder.path / "project.json").write_text(json.dumps(stored))
    with pytest.raises(MuralError, match=r"project\.json: .*over and over"):
        folder.read()


def test_a_small_project_cannot_fill_the_memory_with_one_picture(folder):
    save(folder, Parts(folder), {})
    picture = {"type": "image", "name": "a", "pixels": "a" * 32 + ".png", "shape": [6000, 6000]}
    (folder.path / "project.json").write_text(json.dumps({"format": 1, "layers": [picture] * 200}))
    with pytest.raises(MuralError, match=r"project\.json: .*over and over"):
        folder.read()


def test_a_scan_on_a_mapped_drive_keeps_its_path(folder, tmp_path):
    (tmp_path / "share").mkdir()
    (tmp_path / "share/wall.tif").write_bytes(b"abc")
    (tmp_path / "Z").symlink_to(tmp_path / "share")
    link = Link(relative=None, absolute=str(tmp_path / "Z/wall.tif"), bytes=3)
    assert folder.link_to(folder.follow(link)).absolute == link.absolute
