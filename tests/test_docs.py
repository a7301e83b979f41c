import re
from pathlib import Path

import pytest

import napari_mural as nm

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, viewer_model, tmp_path, monkeypatch, sample):
    monkeypatch.chdir(tmp_path)
    nm.imwrite("wall.png", sample.photo[:600, :800])
    before = Path("wall.png").read_bytes()
    exec(compile("\n".join(examples(page)), page, "exec"), {"viewer": viewer_model})
    assert Path("wall.png").read_bytes() == before


def test_links_lead_somewhere():
    for page in [*PAGES, *ROOT.glob("weights/*.md"), ROOT / "labels" / "README.md"]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
