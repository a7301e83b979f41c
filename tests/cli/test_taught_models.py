from pathlib import Path

import numpy as np
import pytest

import napari_mural as nm

CLASSES = ("Old repair", "old/../repair", "…")


@pytest.fixture
def taught(mural, save_photo):
    photo = np.asarray(nm.imread(save_photo("walls/a.png")))
    strokes = np.where(photo[..., 0] < 100, 2, 0)
    strokes[:6] = 1
    model = nm.teach_damage(photo, strokes, classes=dict.fromkeys(CLASSES, (3 - strokes) % 3))
    model.save("m.safetensors")
    return lambda kind: (nm.detect_damage(photo, model=model, kind=kind) >= 0.5) * 255


@pytest.mark.parametrize("kind", ["damage", "Old repair"])
def test_damage_maps_a_kind_of_a_taught_model(mural, taught, kind):
    mural("damage", "walls/a.png", "-o", "out.png", "--model", "m.safetensors", "--kind", kind)
    assert np.array_equal(nm.imread("out.png")[..., 0].compute(), taught(kind))


def test_run_writes_every_class_under_a_safe_name_of_its_own(mural, taught):
    words = ("run", "walls", "-o", "out", "--damage-model", "m.safetensors")
    assert mural(*words).exit_code == 0
    assert {path.stem for path in Path("out").glob("a_damage*.png")} == {
        "a_damage",
        "a_damage-old-repair",
        "a_damage-old-repair-2",
        "a_damage-3",
    }
    assert np.array_equal(nm.imread("out/a_damage-3.png")[..., 0].compute(), taught("…"))
    assert mural(*words).output.count("up to date") == 6
