ORDER_RANGE: tuple[float, float]
MAX_PARAMETERS: int

def set_threads(count: int) -> int: ...
