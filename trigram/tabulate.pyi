from collections.abc import Sequence

from trigram.query import Kept, Row
from trigram.texts import Segment

def tabulate(
    segments: list[Segment], collections: Sequence[Sequence[Row] | Kept]
) -> tuple[bytes | None, list[bytes | memoryview]]: ...
