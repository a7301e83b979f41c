from functools import partial

import numpy as np
import pytest
from typer.testing import CliRunner

import napari_mural as nm
from napari_mural.cli import app
from napari_mural.models import networks, weights
from napari_mural.training import loop
from napari_mural.training.damage import DamageLesson
from napari_mural.training.lines import LineLesson
from napari_mural.training.refine import RefineLesson
from napari_mural.training.sample import sample_mural
from napari_mural.training.settings import DamageSettings, LineSettings, RefineSettings

SMALL = {"batch": 2, "side": 64, "device": "cpu"}


def train(*arguments):
    return CliRunner().invoke(app, ["train", *map(str, arguments), "--batch=2", "--side=64"])


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    folder, mural = tmp_path_factory.mktemp("pairs"), sample_mural()
    for name, image in {
        "photos": mural.photo,
        "lines": mural.lines,
        "damage": mural.damage,
    }.items():
        (folder / name).mkdir()
        nm.imwrite(
            folder / name / f"wall.{'tif' if name == 'photos' else 'png'}", image[:300, :300]
        )
    return folder


@pytest.mark.parametrize(
    ("lesson", "settings"),
    [
        (LineLesson, LineSettings(steps=5, muon=True, **SMALL)),
        (RefineLesson, RefineSettings(steps=5, **SMALL)),
    ],
)
def test_a_stopped_run_resumes_to_the_same_weights(lesson, settings, tmp_path, monkeypatch):
    def stop(step, steps):
        if step == 2:
            raise KeyboardInterrupt

    whole = loop.train(lesson, settings, tmp_path / "whole")
    monkeypatch.setattr(loop, "_SAVE_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        loop.train(lesson, settings, tmp_path / "parts", stop)
    steps = []
    resumed = loop.train(lesson, settings, tmp_path / "parts", lambda step, _: steps.append(step))
    assert steps == [3, 4, 5]
    assert resumed.read_bytes() == whole.read_bytes()
    with pytest.raises(nm.MuralError, match="other settings"):
        loop.train(lesson, settings.model_copy(update={"seed": 1}), tmp_path / "parts")


def test_training_from_scratch_on_one_part_of_a_wall_learns_to_draw_another(tmp_path, sample):
    folders = {name: tmp_path / name for name in ("photos", "targets")}
    for folder, picture in zip(folders.values(), (sample.photo, sample.lines), strict=True):
        folder.mkdir()
        nm.imwrite(folder / "wall.png", picture[300:700, :600])
    model = loop.train(LineLesson, LineSettings(steps=150, batch=4, side=64, **folders), tmp_path)
    drawing = nm.extract_lines(nm.enhance(sample.photo[300:600, 600:900]), model=model)
    assert nm.metrics.score_drawing(drawing, sample.lines[300:600, 600:900]).f_score > 0.4


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("lines", ["--start=shipped", "--teacher=shipped"]),
        ("lines", ["--preset=paper"]),
        ("refine", ["--paired"]),
        ("damage", ["--start=shipped"]),
    ],
)
def test_a_model_trained_on_a_users_pairs_can_be_used(task, options, pairs, tmp_path):
    targets = pairs / ("damage" if task == "damage" else "lines")
    folders = ["--photos", pairs / "photos", "--murals", pairs / "photos", "--targets", targets]
    result = train(task, "-o", tmp_path, "--steps=3", *folders, *options)
    assert result.exit_code == 0, result.output
    stage = nm.detect_damage if task == "damage" else nm.draw_lines
    own = {"refine_model" if task == "refine" else "model": tmp_path / f"{task}.safetensors"}
    photo = sample_mural().photo[300:400, 600:700]
    assert not np.array_equal(stage(photo, **own), stage(photo))


def test_the_paper_preset_stops_early_and_keeps_its_best_epoch(tmp_path, sample, monkeypatch):
    folders = {name: tmp_path / name for name in ("photos", "targets")}
    for folder, picture in zip(folders.values(), (sample.photo, sample.lines), strict=True):
        folder.mkdir()
        for number in range(10):
            nm.imwrite(folder / f"{number}.png", picture[400:480, 80 * number :][:, :80])
    losses, judged = iter([3, 2, 4, 4, 4, 4, 4, 1]), []

    def judge(lesson):
        judged.append(networks.serialise(lesson.network, "lines", "paper"))
        assert (len(lesson.example.pairs), len(lesson.aside.make.pairs)) == (9, 1)
        assert measure(lesson) > 0
        return next(losses)

    measure = LineLesson._loss_aside
    monkeypatch.setattr(LineLesson, "_loss_aside", judge)
    settings = LineSettings(preset="paper", steps=20, **SMALL, **folders)
    for _ in range(2):
        model = loop.train(LineLesson, settings, tmp_path / "run")
        assert len(judged) == 7
        assert model.read_bytes() == judged[1] != judged[-1]


def test_a_spawned_process_makes_the_same_examples_as_a_forked_one(tmp_path, monkeypatch):
    settings = LineSettings(steps=2, **SMALL)
    usual = loop.train(LineLesson, settings, tmp_path / "usual")
    spawning = partial(loop.DataLoader, multiprocessing_context="spawn")
    monkeypatch.setattr(loop, "DataLoader", spawning)
    assert loop.train(LineLesson, settings, tmp_path / "spawn").read_bytes() == usual.read_bytes()


def test_further_training_keeps_the_damage_models_statistics(tmp_path):
    settings = DamageSettings(start="shipped", steps=1, **SMALL)
    paths = (None, loop.train(DamageLesson, settings, tmp_path))
    before, after = (networks.load(weights.resolve("damage", p)).encoder.stem for p in paths)
    assert before.norm.running_var.equal(after.norm.running_var)
    assert not before.norm.bias.equal(after.norm.bias)


def test_bad_training_input_gets_one_line(pairs, tmp_path):
    (tmp_path / "other").mkdir()
    nm.imwrite(tmp_path / "other" / "b.png", np.full((9, 9), 255, np.uint8))
    for options, cause in [
        (["--photos", pairs / "photos"], "give both"),
        (["--photos", pairs / "photos", "--targets", tmp_path / "other"], "has no partner"),
        (["--drawings", tmp_path / "nowhere"], "holds no pictures"),
        (["--start=shipped", "--preset=paper"], "has the preset"),
    ]:
        result = train("lines", "-o", tmp_path / "run", *options)
        assert result.exit_code == 1
        assert cause in result.output
        assert len(result.output.splitlines()) == 1
