"""Parameters that are declared once, with their ranges and help, for every interface."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from napari_mural.errors import MuralError

Device = Annotated[
    Literal["auto", "cpu", "cuda", "mps"],
    Field(description="Where the networks run. auto takes CUDA, else MPS, else the CPU."),
]


class Parameters(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, protected_namespaces=(), defer_build=True
    )

    @classmethod
    def checked(cls, **parameters: Any) -> Self:
        """These parameters, or a one-line error about the first bad one."""
        try:
            return cls(**parameters)
        except ValidationError as error:
            fault = error.errors()[0]
            known = f" Choose from {', '.join(cls.model_fields)}."
            hint = known if fault["type"] == "extra_forbidden" else ""
            message = f"{fault['loc'][0]}={fault['input']!r}: {fault['msg']}.{hint}"
            raise MuralError(message) from None
