"""The edge detectors and denoisers that the line paper compares itself with."""

import cv2
import numpy as np

_STRONG_EDGE = 110
"""The gradient that becomes ink. It is fixed, so that no tile has a threshold of its own."""


def gradient(rgb: np.ndarray) -> np.ndarray:
    """Sobel's gradient magnitude of the grey levels."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    dx, dy = cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)
    # cv2.magnitude rounds its last bit differently from call to call.
    return np.sqrt(dx * dx + dy * dy)


def sobel(rgb: np.ndarray) -> np.ndarray:
    return 255 - cv2.convertScaleAbs(gradient(_calm(rgb)), alpha=128 / _STRONG_EDGE)


def canny(rgb: np.ndarray) -> np.ndarray:
    return 255 - cv2.Canny(_calm(rgb), _STRONG_EDGE, 1.5 * _STRONG_EDGE, L2gradient=True)


def nl_means(drawing: np.ndarray) -> np.ndarray:
    return cv2.fastNlMeansDenoising(drawing, h=25, templateWindowSize=7, searchWindowSize=21)


def wiener(drawing: np.ndarray) -> np.ndarray:
    # SciPy's filter pads with zeros and divides by the local variance, which on blank paper is 0.
    noise, box = 30.0**2, (5, 5)
    grey = drawing.astype(np.float32)
    mean = cv2.blur(grey, box)
    variance = np.maximum(cv2.blur(grey * grey, box) - mean * mean, noise)
    return cv2.convertScaleAbs(mean + (1 - noise / variance) * (grey - mean))


def _calm(rgb: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(rgb, (7, 7), 1)
