import numpy as np

from napari_mural.viewer.kinds import likely_kind


def test_pictures_from_other_software_are_told_apart(viewer_model, photo):
    drawing = np.full((90, 70), 255, np.uint8)
    drawing[::9] = 0
    pictures = (photo, photo // 4, drawing, ~drawing, drawing == 0)
    kinds = [likely_kind(viewer_model.add_image(each)) for each in pictures]
    assert kinds == ["photo", "photo", "drawing", "damage", "damage"]
