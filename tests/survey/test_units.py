import pytest

from napari_mural import MuralError
from napari_mural.survey import parse_length, pixel_size_from_bar


@pytest.mark.parametrize(
    "text",
    [
        *("0.5mm", "0,5 mm", " .5 MM\n", "0.500 mm", "5e-1mm", "0.5\xa0mm", "0.5 mm/px", "0.5 mm."),
        *("500 µm", "500 \u03bcm", "500um", "500 microns", "0.05 cm", "0,0005 m", "0.5毫米"),
        *("\uff10\uff0e\uff15\u339c", "0.5 millimetres per pixel"),
        *("0。5mm", "500. µm", "0.000 500 m", "0.5 mm/pix", "0.05公分"),
    ],
)
def test_a_length_may_be_typed_in_many_ways(text):
    assert parse_length(text) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.5", "no unit"),
        ("2 px/mm", "no unit"),
        ("0.5 mm2", "not a length"),
        ("300 dpi", "print resolution"),
        ("1,250 µm", "1250 or 1.25"),
        ("1.000 mm", "1000 or 1"),
        ("1.250 µm", "1250 or 1.25"),
        ("0 mm", "above zero"),
        ("1e999 mm", "no size"),
        ("-1mm", "not a length"),
        ("", "not a length"),
    ],
)
def test_an_unclear_length_is_refused_with_its_cause(text, cause):
    with pytest.raises(MuralError, match=cause):
        parse_length(text)


@pytest.mark.parametrize("text", ["1 270 mm", "1\u202f270 mm", "50\u2033", "50 in"])
def test_a_scale_bar_may_have_grouped_digits_or_inches(text):
    assert parse_length(text) == pytest.approx(1270)


def test_a_scale_bar_gives_the_pixel_size():
    assert pixel_size_from_bar([(10, 10), (130, 170)], "10 cm") == 0.5
    with pytest.raises(MuralError, match="too short"):
        pixel_size_from_bar([(10, 10), (10, 10)], "10 cm")
