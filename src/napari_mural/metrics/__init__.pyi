from .damage import DamageScore as DamageScore
from .damage import score_damage as score_damage
from .drawing import DrawingScore as DrawingScore
from .drawing import score_drawing as score_drawing
