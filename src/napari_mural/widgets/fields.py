"""Controls made from a stage's fields, so that a parameter is declared in one place only."""

from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from magicgui import widgets
from pydantic.fields import FieldInfo

from napari_mural.stages.base import Stage
from napari_mural.widgets.controls import EitherDecimalMark

_LABELS = {"of": "Heat map of", "scale": "Scale (detail)"}


class Fields:
    """One control for each field of a stage that a person can type or choose."""

    def __init__(self, stage: type[Stage]) -> None:
        self.stage = stage
        self.controls: dict[str, Any] = {}
        for name, field in stage.model_fields.items():
            if (control := _control(field)) is not None:
                control.name = name
                control.label = _LABELS.get(name, name.replace("_", " ").capitalize())
                control.tooltip = field.description
                self.controls[name] = control
        self.show(stage())

    def read(self) -> Stage:
        return self.stage.checked(**{name: _value(each) for name, each in self.controls.items()})

    def show(self, stage: Stage) -> None:
        """Set the controls, without their telling anyone."""
        for name, control in self.controls.items():
            value = getattr(stage, name)
            with control.changed.blocked():
                if isinstance(control, widgets.FileEdit):
                    control.line_edit.value = str(value) if isinstance(value, str | Path) else ""
                elif value is None and _has_auto(control):
                    control.value = control.min
                else:
                    control.value = value


def _control(field: FieldInfo) -> Any:
    union = get_origin(field.annotation) in (Union, UnionType)
    types = get_args(field.annotation) if union else (field.annotation,)
    optional = NoneType in types
    if Path in types:
        control = widgets.FileEdit(filter="*.safetensors", nullable=True)
        control.line_edit.native.setPlaceholderText("built in")
        control.choose_btn.text = "…"
        return control
    if get_origin(types[0]) is Literal:
        choices = [(str(choice), choice) for choice in get_args(types[0])]
        return widgets.ComboBox(choices=[("auto", None)] * optional + choices)
    if types[0] in (int, float):
        return _number(field, types[0], optional)
    plain = {bool: widgets.CheckBox, str: widgets.LineEdit}.get(types[0])
    return plain() if plain else None


def _number(field: FieldInfo, kind: type, optional: bool) -> Any:
    def limit(*names: str, otherwise: float) -> Any:
        found = (getattr(rule, name, None) for rule in field.metadata for name in names)
        return next((value for value in found if value is not None), otherwise)

    low, high = limit("ge", "gt", otherwise=-1e6), limit("le", "lt", otherwise=1e6)
    fine = 1 if kind is int or high - low >= 50 else 0.5 if high - low >= 5 else 0.05
    step = limit("multiple_of", otherwise=fine)
    box = widgets.SpinBox if kind is int else widgets.FloatSpinBox
    # One step below its range, the box stands for "not given".
    control = box(value=kind(low), min=kind(low - step * optional), max=kind(high), step=kind(step))
    if kind is float:
        control.native.setDecimals(2)
        EitherDecimalMark(control.native)
    if optional:
        control.native.setSpecialValueText("auto")
    control.native.setKeyboardTracking(False)
    return control


def _has_auto(control: Any) -> bool:
    return hasattr(control, "min") and bool(control.native.specialValueText())


def _value(control: Any) -> Any:
    if _has_auto(control) and control.value == control.min:
        return None
    if isinstance(control, widgets.FileEdit):
        # Windows copies a path in quotes.
        typed = control.line_edit.value.strip(' "')
        return Path(typed) if typed else None
    return control.value
