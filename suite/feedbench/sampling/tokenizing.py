"""Cuts text where a real tokenizer does, and gives each chunk its token ids."""

from collections.abc import Iterator
from copy import copy
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from feedbench.errors import InputError
from feedbench.targets.anonymity import public_path
from feedbench_workloads.chunking import split
from feedbench_workloads.dialects import DIALECTS

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer, Tokenizer


def tokenized(
    text: str, chunking: str, dialect: str, tokenizer: str
) -> tuple[list[str], list[list[int]]]:
    """Chunks and their ids: a token each for `tokens`, else each cut moves on to a token's end."""
    # Asking for a cut after every character gives one after every token.
    cuts = accumulate(map(len, text if chunking == "tokens" else split(text, chunking, dialect)))
    starts: list[int] = []
    ids: list[list[int]] = []
    position = cut = 0
    for piece, piece_ids in _detokenized(text, _compiled(tokenizer, dialect)):
        if not text.startswith(piece, position):
            break
        if position >= cut:
            starts.append(position)
            ids.append([])
            cut = next(end for end in cuts if end > position)
        ids[-1] += piece_ids
        position += len(piece)
    if position < len(text):
        raise InputError(
            f"the tokenizer {tokenizer} does not give back the text that it encodes, from "
            f"{text[position : position + 20]!r} on; name a byte-level one"
        )
    return [text[start:end] for start, end in pairwise([*starts, position])], ids


def public_name(tokenizer: str) -> str:
    """As a result may hold it."""
    return public_path(tokenizer) if _is_local(tokenizer) else tokenizer


def _detokenized(text: str, tokenizer: "CompiledTokenizer") -> Iterator[tuple[str, list[int]]]:
    """As in a server, a token that ends inside a character waits for the rest of it."""
    step = tokenizer.decode_stream().step
    waiting: list[int] = []
    ids = tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None).ids
    for token in ids:
        waiting.append(token)
        if piece := step(token):
            yield piece, waiting
            waiting = []
    if waiting:  # the text itself ends in U+FFFD, which looks like half a character
        yield tokenizer.decode(waiting, skip_special_tokens=False), waiting


@cache
def _compiled(name: str, dialect: str) -> "CompiledTokenizer":
    """It keeps the dialect's single tokens whole, as that family's own tokenizer would."""
    from tokenizers import AddedToken

    tokenizer = copy(_load(name))
    tokens = DIALECTS[dialect].single_tokens
    tokenizer.add_tokens([AddedToken(token, normalized=False) for token in tokens])
    return tokenizer.compile()


@cache
def _load(name: str) -> "Tokenizer":
    from tokenizers import Tokenizer, normalizers

    path = Path(name).expanduser()
    try:
        if _is_local(name):
            tokenizer = Tokenizer.from_file(path / "tokenizer.json" if path.is_dir() else path)
        else:
            tokenizer = Tokenizer.from_pretrained(name)
        tokenizer.compile()  # only this checks its components
    except Exception as error:  # the hub's client raises classes of its own
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"the tokenizer {name} cannot be loaded ({reason}); "
            "name a tokenizer.json, its folder, or a model on Hugging Face"
        ) from error
    if isinstance(tokenizer.normalizer, normalizers.NFC):
        tokenizer.normalizer = None  # it is for prompts: nothing composes what a model writes
    return tokenizer


def _is_local(name: str) -> bool:
    """A mistyped path must not be sent to the hub as a model's name."""
    path = Path(name)
    looks_local = bool(path.anchor) or name.startswith((".", "~")) or path.suffix == ".json"
    return looks_local or path.exists()
