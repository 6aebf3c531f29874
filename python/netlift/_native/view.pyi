from netlift._native.latency import Table
from netlift._native.model import Model

def draw(
    model: Model, is_svg: bool, simplified: bool, color: int | None, measure: bool, table: Table | None, /
) -> str: ...
