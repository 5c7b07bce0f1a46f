"""A pretrained encoder, as one more input of the teacher. Each code point takes the state of the piece that it lies in.

Only the encoder's first layers are used, and tuned. Since it comes from outside, loading it opens no pickle, runs no
code or kernel that it names, and never asks the hub to convert its weights. Every worker loads it itself, at the commit
that the driver found, and checks its weights against the driver's.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rayal.errors import InputError, bad_file, brief, importing_for
from rayal.storage.values import cache_key

with importing_for("Learning from the pool"):  # this module is the first of teaching's that is imported
    import torch
    from torch import Tensor, nn

LAYERS = 4
_MOST_PIECES = 512
_ROWS_TOGETHER = 32
_TRIAL_TEXTS, _TRIAL_LENGTH, _LEAST_KNOWN = 30, 200, 0.8


@dataclass(frozen=True)
class Pretrained:
    """An encoder on the Hugging Face hub or in a folder. Each worker loads it from there."""

    name: str
    revision: str | None
    """The hub's commit that the driver found, so that no worker takes a later one. A folder has none."""
    digest: str
    """A hash of its weights, so that other weights under the same name reuse no cached result."""

    @classmethod
    def checked(cls, name: str, texts: Sequence[str]) -> Pretrained:
        """Load the encoder and try it on some of the user's text, so that a bad one is refused before any work."""
        name = os.path.abspath(name) if os.path.isdir(name) else name
        revision = _revision_of(name)
        encoder = Encoder(name, revision)
        texts = [text[:_TRIAL_LENGTH] for text in texts[:_TRIAL_TEXTS]]
        try:
            encoder(texts)
            if (share := encoder.known_share(texts)) < _LEAST_KNOWN:
                raise ValueError(f"its tokenizer knows only {share:.0%} of your text")
        except (ValueError, TypeError, KeyError, RuntimeError) as error:
            raise _refusal(name, error) from None
        return cls(name, revision, encoder.digest())

    def encoder(self) -> Encoder:
        """Load the encoder, and refuse it unless it is the one that was checked."""
        encoder = Encoder(self.name, self.revision)
        if encoder.digest() != self.digest:
            cause = "a worker finds other weights here than the driver did"
            raise bad_file(self.name, cause, "Give every node the same files, and run again")
        return encoder

    @property
    def folder(self) -> str | None:
        return self.name if os.path.isabs(self.name) else None


class Encoder(nn.Module):
    """An encoder's tokenizer and first layers.

    Its embeddings are not tuned: they are most of its weights, and a few labels would reach few of them.
    """

    def __init__(self, name: str, revision: str | None = None) -> None:
        super().__init__()
        self.tokenizer, self.body = _loaded(name, revision)
        self.width: int = self.body.config.hidden_size + 2
        positions = getattr(self.body.config, "max_position_embeddings", _MOST_PIECES) - 2  # RoBERTa reserves two
        self.most_pieces = min(self.tokenizer.model_max_length, positions, _MOST_PIECES)

    def digest(self) -> str:
        return cache_key([weight.detach().numpy() for weight in self.parameters()])

    def known_share(self, texts: list[str]) -> float:
        """Return the share of the texts' code points, spaces aside, that lie in a piece of the vocabulary."""
        encoded = self.tokenizer(texts, return_offsets_mapping=True)
        known = 0
        for text, ids, spans in zip(texts, encoded.input_ids, encoded.offset_mapping, strict=True):
            known_spans = (span for token, span in zip(ids, spans, strict=True) if token != self.tokenizer.unk_token_id)
            known += len({at for span in known_spans for at in range(*span) if not text[at].isspace()})
        visible = sum(len("".join(text.split())) for text in texts)
        return known / max(visible, 1)

    def forward(self, texts: list[str]) -> Tensor:
        """Give each code point its piece's state, and two flags for the piece's ends. One in no piece gets zeros.

        A text with more pieces than the encoder takes is read in several rows.
        """
        encoded = self.tokenizer(
            texts,
            truncation=True,
            max_length=self.most_pieces,
            padding=True,
            padding_side="right",
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_attention_mask=True,
        )
        device = self.body.device
        ids = torch.tensor(encoded["input_ids"], device=device)
        mask = torch.tensor(encoded["attention_mask"], device=device)
        states = self._states(ids, mask)
        pieces, ends = _pieces_of_code_points(texts, encoded, states.shape[1])
        state_of_piece = nn.functional.pad(states.flatten(0, 1), (0, 0, 1, 0))  # piece 0 is all zeros
        code_point_states = nn.functional.embedding(torch.tensor(pieces, device=device), state_of_piece)
        return torch.cat([code_point_states, torch.tensor(ends, device=device)], 2)

    def _states(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Return each piece's state. A CPU reads rows with like numbers of pieces together, to spare the padding."""
        piece_counts = mask.sum(1)
        states = torch.zeros(*ids.shape, self.body.config.hidden_size, device=ids.device)
        for rows in piece_counts.argsort(stable=True).split(len(ids) if ids.is_cuda else _ROWS_TOGETHER):
            block = rows, slice(int(piece_counts[rows].max()))
            states[block] = self.body(input_ids=ids[block], attention_mask=mask[block]).last_hidden_state.float()
        return states


def _pieces_of_code_points(texts: list[str], encoded: Any, row_width: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each code point's piece, counted from 1 through all the rows, and whether it starts and ends that."""
    pieces = np.zeros((len(texts), max(map(len, texts))), np.int64)
    ends = np.zeros((*pieces.shape, 2), np.float32)
    for row, (text, spans) in enumerate(zip(encoded.overflow_to_sample_mapping, encoded.offset_mapping, strict=True)):
        for piece, (start, stop) in enumerate(spans, 1 + row * row_width):
            if stop > start:
                pieces[text, start:stop] = piece
                ends[text, start:stop] = 0  # a lone mark for a word's start shares the next piece's first letter
                ends[text, start, 0] = 1
                ends[text, stop - 1, 1] = 1
    return pieces, ends


def _revision_of(name: str) -> str | None:
    """Return the hub's latest commit. Given one, transformers never has the hub convert weights in a pull request."""
    if os.path.isabs(name):
        return None
    _transformers()
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "config.json")).parent.name  # the cache has a folder for each commit
    except Exception as error:  # the hub and its HTTP client each raise errors of their own
        raise _refusal(name, error) from None


def _transformers() -> Any:
    with importing_for("An encoder", extra="teacher"):
        import transformers
    transformers.logging.set_verbosity_error()  # it would list the weights of every layer that is left out
    transformers.logging.disable_progress_bar()
    return transformers


def _loaded(name: str, revision: str | None) -> tuple[Any, Any]:
    """Return the tokenizer and the first layers, or refuse an encoder that is unsafe or incomplete."""
    transformers = _transformers()
    pinned = {"revision": revision, "trust_remote_code": False}
    try:
        # A config may name an attention kernel, which transformers would fetch from the hub and run.
        config = transformers.AutoConfig.from_pretrained(name, attn_implementation="eager", **pinned)
        config.num_hidden_layers = min(config.num_hidden_layers, LAYERS)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **pinned)
        if not tokenizer.is_fast:
            raise ValueError("its tokenizer does not say where its pieces lie, as that of a character model does not")
        if len(tokenizer) <= len(tokenizer.all_special_tokens):  # a missing tokenizer is made up, and knows no text
            raise ValueError("it has no tokenizer")
        body, report = transformers.AutoModel.from_pretrained(
            name, config=config, attn_implementation="eager", use_safetensors=True, dtype=torch.float32,
            output_loading_info=True, **pinned,
        )  # fmt: skip
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
            raise ValueError(f"it has no weights for {missing[0]}")  # they would be random, with no word said
        body.pooler = None  # it is never used, and where it is missing it is random, which would change the digest
        body.get_input_embeddings().requires_grad_(False)
    except Exception as error:  # the hub, the tokenizers and safetensors each raise errors of their own
        raise _refusal(name, error) from None
    return tokenizer, body


def _refusal(name: str, error: Exception) -> InputError:
    remedy = "Give the name or folder of an encoder with safetensors weights, no code, and a tokenizer for your script"
    return bad_file(name, f"this cannot be the teacher ({brief(error)})", remedy)
