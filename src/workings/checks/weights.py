BASE = -2.0
THRESHOLD = 1.0
WEIGHTS: dict[str, float] = {
    "unknown_api.missing": 2,
    "typed_in.number": 2,
    "unused_value.computed": 2,
}
