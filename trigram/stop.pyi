from collections.abc import Callable

class Stop:
    def __init__(
        self,
        seconds: float | None = None,
        *,
        brief: bool = False,
        pause: Callable[[], object] | None = None,
    ) -> None: ...
    def set(self) -> None: ...
    def is_set(self) -> bool: ...
