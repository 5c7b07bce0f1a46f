"""The first layers of a pretrained encoder give each code point the state of the piece that it lies in."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rayal.errors import InputError, bad_file, brief
from rayal.storage.values import cache_key

LAYERS = 4
_MOST_PIECES = 512
_ROWS_TOGETHER = 32


@dataclass(frozen=True)
class Pretrained:
    """An encoder on the Hugging Face hub or in a folder. Each worker loads it from there."""

    name: str
    digest: str
    """This is a hash of its weights, so that other weights under the same name reuse no cached result."""

    @classmethod
    def checked(cls, name: str) -> Pretrained:
        """Load the encoder and try it, so that one that cannot be used is refused before any work is done."""
        name = os.path.abspath(name) if os.path.isdir(name) else name
        encoder = Encoder(name)
        try:
            encoder(["a b"])
        except (ValueError, TypeError, KeyError, NotImplementedError) as error:
            raise _refusal(name, error) from None
        weights = [weight.detach().numpy() for weight in encoder.parameters()]
        return cls(name, cache_key(weights))

    @property
    def folder(self) -> str | None:
        return self.name if os.path.isabs(self.name) else None


class Encoder(nn.Module):
    """Its embeddings stay as they are: they are most of its weights, and a few labels would reach few of them."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.tokenizer, self.body = _loaded(name)
        self.body.get_input_embeddings().requires_grad_(False)
        self.width: int = self.body.config.hidden_size + 2
        positions = getattr(self.body.config, "max_position_embeddings", _MOST_PIECES) - 2  # RoBERTa reserves two
        self.most_pieces = min(self.tokenizer.model_max_length, positions, _MOST_PIECES)

    def forward(self, texts: list[str]) -> Tensor:
        """Give each code point its piece's state, and two flags for the piece's ends. One in no piece gets zeros.

        A text with more pieces than the encoder takes is read in several rows.
        """
        found = self.tokenizer(
            texts, truncation=True, max_length=self.most_pieces, padding=True, padding_side="right",
            return_overflowing_tokens=True, return_offsets_mapping=True, return_attention_mask=True,
        )  # fmt: skip
        device = self.body.device
        states = self._states(*(torch.tensor(found[name], device=device) for name in ("input_ids", "attention_mask")))
        pieces = np.zeros((len(texts), max(map(len, texts))), np.int64)
        ends = np.zeros((*pieces.shape, 2), np.float32)
        for row, (text, spans) in enumerate(zip(found.overflow_to_sample_mapping, found.offset_mapping, strict=True)):
            for piece, (start, stop) in enumerate(spans, 1 + row * states.shape[1]):
                if stop > start:
                    pieces[text, start:stop] = piece
                    ends[text, start, 0] = ends[text, stop - 1, 1] = 1
        states = nn.functional.pad(states.flatten(0, 1), (0, 0, 1, 0))
        own = nn.functional.embedding(torch.tensor(pieces, device=device), states)
        return torch.cat([own, torch.tensor(ends, device=device)], 2)

    def _states(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Texts of one length differ much in their pieces, so a CPU reads like rows together, with little padding."""
        counts = mask.sum(1)
        states = torch.zeros(*ids.shape, self.body.config.hidden_size, device=ids.device)
        for rows in counts.argsort(stable=True).split(len(ids) if ids.is_cuda else _ROWS_TOGETHER):
            own = rows, slice(int(counts[rows].max()))
            states[own] = self.body(input_ids=ids[own], attention_mask=mask[own]).last_hidden_state.float()
        return states


def _loaded(name: str) -> tuple[Any, Any]:
    try:
        import transformers
    except ImportError:
        raise InputError("--teacher needs transformers. Install it with: pip install 'rayal[teacher]'") from None
    transformers.logging.set_verbosity_error()  # it would list the weights of every layer that is left out
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        config.num_hidden_layers = min(config.num_hidden_layers, LAYERS)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        if len(tokenizer) <= len(tokenizer.all_special_tokens):  # a missing tokenizer is made up, and knows no text
            raise ValueError("it has no tokenizer")
        body, report = transformers.AutoModel.from_pretrained(
            name, config=config, trust_remote_code=False, use_safetensors=True, dtype=torch.float32,
            output_loading_info=True,
        )  # fmt: skip
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise ValueError(f"it has no weights for {missing[0]}")  # they would be random, with no word said
        body.pooler = None  # it is never used, and where it is missing it is random, which would change the digest
    except Exception as error:  # the hub, the tokenizers and safetensors each raise errors of their own
        raise _refusal(name, error) from None
    return tokenizer, body


def _refusal(name: str, error: Exception) -> InputError:
    remedy = "Give the name or folder of an encoder with safetensors weights, a tokenizer and no code of its own"
    return bad_file(name, f"this cannot be the teacher ({brief(error)})", remedy)
