import numpy as np
import pytest
import torch

import napari_mural as nm
from napari_mural.models import device, inference, layers, networks, weights


@pytest.mark.parametrize(
    ("task", "preset", "maps"),
    [
        ("lines", "default", 4),
        ("lines", "paper", 4),
        ("refine", "default", 1),
        ("refine", "paper", 1),
        ("damage", "default", 6),
        ("damage", "paper", 4),
    ],
)
def test_every_map_has_the_size_of_the_image(task, preset, maps):
    image = torch.zeros(1, 1 if task == "refine" else 3, 64, 96)
    with torch.inference_mode():
        result = networks.build(task, preset).eval()(image, every=True)
    assert [logits.shape for logits in result] == [(1, 1, 64, 96)] * maps


@pytest.mark.parametrize("task", ["lines", "damage"])
def test_folding_the_norms_changes_nothing(task):
    network = networks.load(weights.resolve(task, None))
    image = torch.rand(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        before = network(image)[0]
        layers.fold_norms(network)
        torch.testing.assert_close(network(image)[0], before, atol=1e-2, rtol=1e-3)


def test_smish_and_shuffle_match_their_definitions():
    x = torch.linspace(-8, 8, 2 * 8 * 3 * 5).reshape(2, 8, 3, 5)
    torch.testing.assert_close(layers.smish(x), x * torch.tanh(torch.log1p(torch.sigmoid(x))))
    assert torch.equal(layers.shuffle(x, 2), torch.pixel_shuffle(x, 2))


@pytest.mark.parametrize(("cuda", "mps", "best"), [(1, 1, "cuda"), (0, 1, "mps"), (0, 0, "cpu")])
def test_the_best_device_is_taken_unless_one_is_chosen(cuda, mps, best, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.mps, "is_available", lambda: mps)
    assert device.choose_device().type == best
    assert device.choose_device("cpu").type == "cpu"
    if not cuda:
        with pytest.raises(nm.MuralError, match="no cuda device"):
            device.choose_device("cuda")


@pytest.mark.parametrize(("stage", "white"), [(nm.draw_lines, 255), (nm.detect_damage, 1)])
def test_the_float16_of_gpus_does_not_overflow(stage, white, monkeypatch, sample):
    harsh = (
        np.random.default_rng(0).choice(np.uint8([0, 255]), (16, 16, 3)).repeat(6, 0).repeat(6, 1)
    )
    photo = np.hstack([sample.photo[300:396, 600:696], harsh])
    results = []
    for dtype in (torch.float16, torch.float32):
        monkeypatch.setattr(inference, "precision", lambda _, dtype=dtype: dtype)
        results.append(stage(photo, device="cpu", scale=1) / white)
    assert 0 < np.abs(np.subtract(*results)).mean() < 0.005


needs_cuda = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")]


@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize(("stage", "white"), [(nm.draw_lines, 255), (nm.detect_damage, 1)])
def test_half_precision_agrees_with_float32_on_the_cpu(where, stage, white, monkeypatch, sample):
    photo = sample.photo[300:500, :1200]
    fast = stage(photo, device=where) / white
    monkeypatch.setenv("NAPARI_MURAL_FLOAT32", "1")
    assert np.abs(stage(photo, device="cpu") / white - fast).mean() < 0.01
