"""How far training moves a model's weights, as a share of their size."""

import math
from typing import Any

import torch

_Factors = list[tuple[torch.Tensor, torch.Tensor]]


class StepSizes:
    """Measures changes of the adapted layers from LoRA's two thin factors, without merging them."""

    def __init__(self, model: Any) -> None:
        self._layers = [
            each for each in model.modules() if "default" in getattr(each, "lora_A", ())
        ]
        self._size = math.hypot(*(float(each.weight.float().norm()) for each in self._layers))
        self._before = self._factors()

    def after_step(self) -> dict[str, float]:
        """The change since the last call as `step_size`, and since the start as `distance`."""
        before, now = self._before, self._factors()
        self._before = now
        changes = [
            (torch.cat([up, -old_up], dim=1), torch.cat([down, old_down]))
            for (up, down), (old_up, old_down) in zip(now, before, strict=True)
        ]
        return {"step_size": _norm(changes) / self._size, "distance": _norm(now) / self._size}

    def _factors(self) -> _Factors:
        return [
            (_copy(each.lora_B) * each.scaling["default"], _copy(each.lora_A))
            for each in self._layers
        ]


def _copy(factor: Any) -> torch.Tensor:
    # In 32 bits, a small step would be lost in the difference of two large products.
    return factor["default"].weight.detach().cpu().double()


def _norm(products: _Factors) -> float:
    squares = (float(((up.T @ up) * (down @ down.T)).sum()) for up, down in products)
    return math.sqrt(abs(sum(squares)))
