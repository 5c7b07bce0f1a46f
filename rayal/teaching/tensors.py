"""Move a torch module's weights to and from plain arrays, which the cache can hold, and choose its arithmetic."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn

from rayal.errors import InputError
from rayal.messages.advice import Setting
from rayal.models.model import Arrays

LSTMState = tuple[Tensor, Tensor]


def trained_arrays(module: nn.Module) -> Arrays:
    """Return the weights that training changes."""
    return {name: value.detach().cpu().numpy() for name, value in module.named_parameters() if value.requires_grad}


def load_arrays(module: nn.Module, arrays: Arrays) -> None:
    """Put back the weights that `trained_arrays` gave."""
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()}, strict=False)


def reordered(states: Tensor, order: Tensor) -> Tensor:
    """Put the positions of each row of a batch in that row's order."""
    return states[torch.arange(len(states), device=states.device)[:, None], order]


def recurred(lstm: nn.LSTM, inputs: Tensor, state: LSTMState | None = None) -> tuple[Tensor, LSTMState]:
    """Run an LSTM. On a GPU it keeps float32: autocast would give it float16, whose small gradients vanish."""
    with torch.autocast("cuda", enabled=False) if inputs.is_cuda else nullcontext():
        return lstm(inputs.float() if inputs.is_cuda else inputs, state)


def fast_arithmetic(device: str) -> torch.autocast:
    """Return a context that multiplies in bfloat16 where the hardware does. Elsewhere that would be much slower."""
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError(
            "This torch cannot use the GPU. Install its CUDA build, or use ", Setting("device", "cpu"), "."
        )
    if device == "cuda":
        return torch.autocast(device, torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast(device, torch.bfloat16, bool(torch.cpu.get_capabilities().get("avx512_bf16")))
