import npe2
import numpy as np
import pytest
import tifffile

import napari_mural as nm
from napari_mural.io import READ_SUFFIXES, WRITE_SUFFIXES
from napari_mural.stages.enhance import Enhance
from napari_mural.viewer.files import write_layer


def test_manifest_entries_import_and_cover_the_formats():
    manifest = npe2.PluginManifest.from_distribution("napari-mural")
    manifest.validate_imports()
    (reader,), (writer,) = manifest.contributions.readers, manifest.contributions.writers
    assert {pattern[1:] for pattern in reader.filename_patterns} == set(READ_SUFFIXES)
    assert set(writer.filename_extensions) == set(WRITE_SUFFIXES)


def test_sample_comes_with_its_truth(viewer_model):
    layers = viewer_model.open_sample("napari-mural", "mural")
    assert [nm.record_of(layer).kind for layer in layers] == ["drawing", "damage", "photo"]
    assert len({layer.data.shape[:2] for layer in layers}) == 1


@pytest.mark.parametrize("name", ["壁画 [1].ome.tif", "wall.ome.zarr", "wall.png"])
def test_saved_layer_reopens_with_its_pixels_and_size(viewer_model, photo, tmp_path, name):
    source = viewer_model.add_image(photo, scale=(300, 300), units=("µm", "µm"))
    source.save(str(tmp_path / name), plugin="napari-mural")
    (layer,) = viewer_model.open(tmp_path / name, plugin="napari-mural")
    assert layer.multiscale
    assert np.array_equal(layer.data[0][:, :, 0], photo)
    assert np.allclose(layer.scale, 0.3)
    assert nm.record_of(layer).pixel_size_mm == pytest.approx(0.3)


def test_result_is_not_saved_over_its_photograph(viewer_model, start, photo, tmp_path):
    path = tmp_path / "wall.png"
    nm.imwrite(path, photo[:64, :64])
    before = path.read_bytes()
    (source,) = viewer_model.open(path, plugin="napari-mural")
    with pytest.raises(OSError, match="Choose another name"):
        start(Enhance(), source).layers[0].save(str(path), plugin="napari-mural")
    assert path.read_bytes() == before


def test_broken_file_is_refused_by_name(viewer_model, tmp_path):
    (tmp_path / "wall.jpg").write_text("no picture")
    with pytest.raises(nm.MuralError, match=r"wall\.jpg"):
        viewer_model.open(tmp_path / "wall.jpg", plugin="napari-mural")


@pytest.mark.parametrize("data", [np.ones((5, 8, 9), np.uint8), np.full((8, 9), -700, np.int16)])
def test_images_of_other_fields_are_saved_unharmed(viewer_model, tmp_path, data):
    viewer_model.add_image(data).save(str(tmp_path / "cells.tif"), plugin="napari-mural")
    assert np.array_equal(tifffile.imread(tmp_path / "cells.tif"), data)


def test_name_without_an_ending_gives_a_png_and_replaces_none(photo, tmp_path):
    assert write_layer(str(tmp_path / "wall 1.5"), photo[:9], {}) == [
        str(tmp_path / "wall 1.5.png")
    ]
    with pytest.raises(OSError, match="already exists"):
        write_layer(str(tmp_path / "wall 1.5"), photo[:9], {})
