"""The `napari-mural` command."""

from napari_mural.cli.group import make_app

# Name: (module and function or Typer app, summary). Only the command that is run is imported.
COMMANDS = {
    "demo": ("demo:demo", "Show every result on the sample mural, or on your image."),
    "run": ("batch:run", "Enhance, draw and map the damage of files or folders."),
    "enhance": ("single:enhance", "Bring out the faded strokes of a photograph."),
    "lines": ("single:lines", "Make the line drawing of a photograph."),
    "refine": ("single:refine", "Clean a line drawing."),
    "damage": ("single:damage", "Make the damage mask of a photograph."),
    "train": ("train:app", "Train the line, refine or damage model."),
    "score": ("score:score", "Score drawings or damage masks, alone or against references."),
    "survey": ("survey:survey", "Measure a mask's damage, and write maps and a report."),
    "trace": ("survey:trace", "Turn a drawing into vector paths, as SVG or DXF."),
    "doctor": ("doctor:doctor", "Check the installation, and say which device is used."),
}

app = make_app(COMMANDS)
