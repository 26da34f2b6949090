"""Cleaned text to token ids."""

import os
import re
import string

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # its pool is sized for the host

_MARKS = re.escape(string.punctuation)
_PIECE = re.compile(rf"[^ \t\r\n{_MARKS}]+|[{_MARKS}]")


def encode(tokenizer: Tokenizer, cleaned: str) -> list[list[int]]:
    """One row of token ids, or several where the tokenizer has a length limit. Nothing is cut."""
    encoding = tokenizer.encode_batch_fast([cleaned])[0]
    return [encoding.ids, *(piece.ids for piece in encoding.overflowing)]


class Encoder:
    """`encode`, in a quarter of the time where the tokenizer is plain WordPiece.

    Most words are then one token, which a dictionary finds. The library gets only the rest.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.vocabulary: dict[str, int] = tokenizer.get_vocab()
        self._by_word = (
            isinstance(tokenizer.model, models.WordPiece)
            and isinstance(tokenizer.normalizer, normalizers.BertNormalizer)
            and tokenizer.normalizer.lowercase
            and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
            and not (tokenizer.post_processor or tokenizer.truncation or tokenizer.get_added_tokens_decoder())
            and "".join(self.vocabulary).isascii()
        )

    def __call__(self, cleaned: str) -> list[list[int]]:
        if not self._by_word:
            return encode(self._tokenizer, cleaned)
        pieces = _PIECE.findall(cleaned.lower() if cleaned.isascii() else cleaned)
        found = list(map(self.vocabulary.get, pieces))
        rare = [at for at, known in enumerate(found) if known is None]
        spelled = self._tokenizer.encode_batch_fast([pieces[at] for at in rare]) if rare else ()
        ids: list[int] = []
        done = 0
        for at, encoding in zip([*rare, len(found)], [*spelled, None], strict=True):
            ids += found[done:at]  # type: ignore[arg-type]
            ids += encoding.ids if encoding else ()
            done = at + 1
        return [ids]
