"""The sentiment of a text of any length."""

import asyncio
import os
import re
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from tercet.errors import TercetError
from tercet.runtime.batcher import Batching
from tercet.runtime.session import Array
from tercet.tasks.base import Answer, Task
from tercet.tasks.text import clean

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # its pool is sized for the host

TOKENIZER = "tokenizer.json"
_INLINE_CHARACTERS = 4000
_WORD = re.compile(r"[^\W\d_]+")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_SAMPLED_WORDS = 40
_READABLE = 0.5


def encode(tokenizer: Tokenizer, cleaned: str) -> list[list[int]]:
    """One row of token ids, or several where the tokenizer has a length limit. Nothing is cut."""
    encoding = tokenizer.encode_batch_fast([cleaned])[0]
    return [encoding.ids, *(piece.ids for piece in encoding.overflowing)]


class Sentiment(Task):
    def set_up(self, folder: Path) -> tuple[Array, Batching]:
        settings = self.manifest.input
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a "[PAD]" that a user types is just text
        if settings.max_tokens:
            self._tokenizer.enable_truncation(settings.max_tokens)
        words = (token.lstrip("Ġ▁").lower() for token in self._tokenizer.get_vocab())
        self._words = {word for word in words if len(word) > 1 or word in "ai"}
        example = np.array(encode(self._tokenizer, "a good day " * 20)[0])
        return example, Batching(max_rows=64, max_elements=4096, pad_value=settings.pad_id)

    async def predict(self, text: str) -> Answer:
        if len(text) > self.settings.max_characters:
            raise TercetError(
                "too_large",
                f"The text has {len(text)} characters; the limit is {self.settings.max_characters}.",
            )
        small = len(text) <= _INLINE_CHARACTERS
        rows, known = await self.decode(lambda: self._read(text), small=small)
        if not known:
            return self.verdict([0.0] * len(self.manifest.labels)) | {"uncertain": True}
        if len(rows) == 1:
            logits = await self.batcher.submit(rows[0])
        else:
            pieces = await asyncio.gather(*map(self.batcher.submit, rows))
            logits = np.average(pieces, 0, [len(row) for row in rows])
        scale = len(rows[0]) ** -self.manifest.calibration.length_power
        if known < _READABLE:  # the few words that it knows give a lean, and no more
            return self.verdict((logits * scale * known**2).tolist()) | {"uncertain": True}
        return self.verdict((logits * scale).tolist())

    def _read(self, text: str) -> tuple[list[Array], float]:
        """Rows of token ids, and the share of letters, from all over the text, that are in known words."""
        if not text.isascii() and _SURROGATE.search(text):
            raise TercetError("bad_request", "The text holds a lone surrogate, which is not Unicode.")
        cleaned = clean(text)
        chunks = cleaned.split()
        if len(chunks) > self.settings.max_characters:  # one Arabic ligature stands for four words
            raise TercetError("too_large", f"The text has over {self.settings.max_characters} words.")
        if not chunks:
            raise TercetError("empty_input", "The text is empty.")
        words = _WORD.findall(" ".join(chunks[:: 1 + len(chunks) // _SAMPLED_WORDS]).lower())
        known = sum([len(word) for word in words if word in self._words])
        if not known:
            return [], 0
        return [np.array(row, np.int64) for row in encode(self._tokenizer, cleaned)], known / sum(
            map(len, words)
        )
