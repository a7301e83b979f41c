import cv2
import numpy as np

import napari_mural as nm


def test_tiles_match_opencv_on_the_whole_image(sample):
    photo = np.ascontiguousarray(sample.photo[:288, :1536])
    colours = cv2.cvtColor(photo, cv2.COLOR_RGB2YCrCb)
    colours[..., 0] = cv2.createCLAHE(2, (16, 3)).apply(colours[..., 0].copy())
    equalised = nm.enhance(photo, scale=1, clip_limit=2, smoothing=0)
    assert cv2.absdiff(equalised, cv2.cvtColor(colours, cv2.COLOR_YCrCb2RGB)).max() <= 1
    smoothed = cv2.bilateralFilter(equalised, 5, 45, 1.5)
    assert cv2.absdiff(nm.enhance(photo, scale=1, clip_limit=2), smoothed).mean() < 0.01


def test_faded_paint_gains_contrast(photo):
    faded = photo // 4 + 100
    assert nm.enhance(faded).std(axis=(0, 1)).mean() > 1.5 * faded.std(axis=(0, 1)).mean()


def test_an_enhanced_image_is_not_enhanced_twice(photo):
    better = nm.enhance(photo)
    np.testing.assert_array_equal(nm.enhance(better), better)
    np.testing.assert_array_equal(nm.draw_lines(better), nm.draw_lines(photo))
