from typing import Any

from symdiv.models.trajectories._mixture import Classes

class Growth(Classes):
    def __init__(self, count: int, **arrays: Any) -> None: ...
