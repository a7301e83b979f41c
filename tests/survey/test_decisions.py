import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from napari_mural import MuralError, survey_damage
from napari_mural.survey import Decision


def wall(*discs, crack_row=250):
    mask = cv2.line(np.zeros((300, 400), np.uint8), (20, crack_row), (380, crack_row), 255)
    for x, y, radius in discs:
        cv2.circle(mask, (x, y), radius, 255, -1)
    return mask


def verdicts(survey):
    return [(region.kind, region.status) for region in survey.regions]


def test_decisions_follow_their_places_through_a_new_run():
    first = survey_damage(wall((60, 60, 20), (200, 100, 30)))
    first.decide(1, "rejected")
    first.decide(2, "confirmed", kind="old repair")
    first.decide(3, "confirmed")
    stored = [Decision.model_validate_json(d.model_dump_json()) for d in first.decisions]
    moved = wall((300, 20, 10), (62, 61, 21), (199, 98, 27), crack_row=252)
    assert verdicts(survey_damage(moved, decisions=stored)) == [
        ("loss", "proposed"),
        ("loss", "rejected"),
        ("old repair", "confirmed"),
        ("crack", "confirmed"),
    ]


def test_a_region_that_grew_is_proposed_again_and_its_decision_kept():
    first = survey_damage(wall((100, 100, 20)))
    first.decide(1, "confirmed")
    second = survey_damage(wall((100, 100, 60)), decisions=first.decisions)
    assert (second.region(1).status, second.unmatched) == ("proposed", first.decisions)
    third = survey_damage(wall((100, 100, 21)), decisions=second.decisions)
    assert (third.region(1).status, third.unmatched) == ("confirmed", [])


def test_a_decision_spreads_neither_to_a_speck_beside_it_nor_to_another_class():
    mask = wall((100, 100, 20), (100, 122, 0))
    first = survey_damage(mask, classes={"salt": wall((100, 100, 20))})
    first.decide(1, "confirmed")
    for radius in (20, 19):
        mask = wall((100, 100, radius), (100, 122, 0))
        salt = {"salt": wall((100, 100, 20))}
        assert verdicts(survey_damage(mask, classes=salt, decisions=first.decisions)) == verdicts(
            first
        )


def test_totals_keep_statuses_apart_and_leave_out_the_rejected():
    survey = survey_damage(wall((60, 60, 20), (160, 70, 20), (260, 80, 20)))
    survey.decide(1, "confirmed")
    survey.decide(2, "rejected")
    totals = [(t["kind"], t["status"], t["regions"]) for t in survey.totals()]
    assert totals == [("loss", "confirmed", 1), ("loss", "proposed", 1), ("crack", "proposed", 1)]
    survey.decide(1, "proposed")
    assert [decision.status for decision in survey.decisions] == ["rejected"]


def test_bad_decisions_are_refused():
    survey = survey_damage(wall())
    for id, status, kind in [(0, None, None), (1, "maybe", None), (1, None, " "), (1, None, "a\0")]:
        with pytest.raises(MuralError):
            survey.decide(id, status, kind=kind)
    with pytest.raises(ValidationError):
        Decision(outline="POLYGON ((0 0", found_as="loss", status="confirmed")
