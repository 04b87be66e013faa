"""llama.cpp, with a cache that is rewound instead of read again."""

import ctypes
import math
import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from steprail.assist.judges.replies import Message, turn
from steprail.assist.judges.thinking import marks_in
from steprail.assist.llama import backends
from steprail.assist.llama.chat_template import Part, layout
from steprail.assist.llama.hidden_states import HiddenStates, States
from steprail.assist.models.catalogue import size_of
from steprail.domain.errors import InputError

BATCH = 512
_MOST_BRANCHES = 24
_ERROR_LEVEL = 4
_errors: list[str] = []


@llama.llama_log_callback  # type: ignore[untyped-decorator]
def _log(level: int, text: bytes, _: Any) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())
        print(_errors[-1], file=sys.stderr, flush=True)


Logits = NDArray[np.float32]


class _Entry(NamedTuple):
    token: int
    position: int
    sequences: Sequence[int]
    """Sequence 0 is what stays in the cache; the others are branches."""
    wants_logits: bool


class Engine:
    def __init__(
        self,
        path: str,
        threads: int,
        context: int,
        branches: int = _MOST_BRANCHES,
        depths: Sequence[float] = (),
        final: bool = False,
    ) -> None:
        """`depths` are the layers whose hidden states are kept, as shares of the model's depth.

        With `final` too, the last hidden state takes the place of logits, for a head of our own.
        """
        self._final = final
        self._path, self._branches, self._depths = path, branches, depths
        self._hidden: HiddenStates | None = None
        llama.llama_log_set(_log, ctypes.c_void_p())
        backends.start()
        self.on_gpu, self._size = bool(backends.gpus()), size_of(Path(path))
        with self._watched():
            if not self._load(threads, context):
                self._fail("llama.cpp could not load this model")
        self._vocab: Any = llama.llama_model_get_vocab(self._model)
        self._memory: Any = llama.llama_get_memory(self._context)
        self._batch = llama.llama_batch_init(BATCH, 0, 1 + self.most_branches)
        self.cached: list[int] = []
        self._saved: tuple[list[int], Any] = ([], None)
        self.states: list[States] = []
        """With `depths`: for each position of the cache, the hidden state at each depth."""
        self.answer_states: list[States] = []
        """With `depths`: the hidden states behind each of the logits last returned."""

    def _watched(self) -> AbstractContextManager[None]:
        return backends.watched(self._size) if self.on_gpu else nullcontext()

    def _load(self, threads: int, context: int) -> bool:
        _errors.clear()
        model_params = llama.llama_model_default_params()
        model_params.n_gpu_layers = 999 if self.on_gpu else 0
        if not self.on_gpu:  # Else a GPU with no layers would still be given the large products.
            model_params.split_mode, model_params.main_gpu = llama.LLAMA_SPLIT_MODE_NONE, -1
        self._model: Any = llama.llama_model_load_from_file(os.fsencode(self._path), model_params)
        if not self._model:
            return False
        self.context_size = min(context, llama.llama_model_n_ctx_train(self._model) or context)
        self._rewinds = not (
            llama.llama_model_is_recurrent(self._model) or llama.llama_model_is_hybrid(self._model)
        )
        self.most_branches = self._branches if self._rewinds else 1
        params = llama.llama_context_default_params()
        params.n_seq_max = 1 + self.most_branches if self._rewinds else 1
        params.kv_unified = True  # Branches share the cells of the text that they have in common.
        params.n_ctx = self.context_size
        params.n_batch = params.n_ubatch = BATCH
        params.n_threads = params.n_threads_batch = threads
        if self._depths:
            # The last layer runs only for the tokens whose logits are wanted.
            deepest = max(0, llama.llama_model_n_layer(self._model) - 2)
            layers = [min(deepest, int(depth * (deepest + 2))) for depth in self._depths]
            self._hidden = HiddenStates(layers, llama.llama_model_n_embd(self._model), self._final)
            params.cb_eval = self._hidden.callback
        self._context: Any = llama.llama_init_from_model(self._model, params)
        return bool(self._context)

    def _fail(self, what: str) -> NoReturn:
        raise InputError(
            self._path, None, f"{what}: {_errors[0] if _errors else 'no reason given'}"
        )

    @property
    def chat_template(self) -> str:
        return (llama.llama_model_chat_template(self._model, None) or b"").decode()

    def header_text(self, key: str) -> str:
        """Empty if the file has no such key."""
        size = max(0, llama.llama_model_meta_val_str(self._model, key.encode(), b"", 0)) + 1
        buffer: Any = ctypes.create_string_buffer(size)
        llama.llama_model_meta_val_str(self._model, key.encode(), buffer, size)
        return str(buffer.value.decode())

    def begun(self, tokens: list[int]) -> list[int]:
        """Starting with the begin-of-text token, if the model wants one."""
        wanted = llama.llama_vocab_get_add_bos(self._vocab)
        first = [llama.llama_vocab_bos(self._vocab)] if wanted else []
        return tokens if tokens[: len(first)] == first else first + tokens

    def layout(self, messages: Sequence[Message], think: bool) -> list[Part]:
        """The messages in the model's own chat template."""
        try:
            unasked = not think and self._thinks_unasked
            return layout(self.chat_template, *self.boundary_texts, messages, think, unasked)
        except ValueError as error:
            raise InputError(self._path, None, f"{error}.") from error

    @cached_property
    def _thinks_unasked(self) -> bool:
        """Models that think and models that do not share templates, so the model is tried."""
        trial = [turn("user", "Is 391 a prime? Answer Yes or No.")]
        parts = layout(self.chat_template, *self.boundary_texts, trial, think=False)
        marks = marks_in(self.chat_template)
        if not marks or marks.closing in parts[-1].text:
            return False
        logits = self.read(self.begun([token for it in parts for token in self.tokenize(*it)]))
        return bool(logits.argmax() == self.tokenize(marks.opening, special=True)[0])

    @property
    def boundary_texts(self) -> tuple[str, str]:
        """The begin- and end-of-text tokens as a chat template spells them."""
        bos, eos = (
            llama.llama_vocab_get_text(self._vocab, token).decode() if token >= 0 else ""
            for token in (llama.llama_vocab_bos(self._vocab), llama.llama_vocab_eos(self._vocab))
        )
        return bos, eos

    def tokenize(self, text: str, special: bool = False) -> list[int]:
        """Without `special`, text such as <|im_end|> stays text."""
        data = text.encode()
        room = 3 * len(data) + 8
        tokens = (llama.llama_token * room)()
        count = llama.llama_tokenize(self._vocab, data, len(data), tokens, room, False, special)
        return list(tokens[:count])

    def piece(self, token: int, special: bool = False) -> bytes:
        """Without `special`, a control token has no text."""
        buffer = ctypes.create_string_buffer(512)
        return buffer[: llama.llama_token_to_piece(self._vocab, token, buffer, 512, 0, special)]  # type: ignore[return-value]

    def ends_reply(self, token: int) -> bool:
        return bool(llama.llama_vocab_is_eog(self._vocab, token))

    def forget(self) -> None:
        llama.llama_memory_clear(self._memory, False)
        self.cached = []

    def read(self, tokens: list[int], keep: int = 0) -> Logits:
        """The logits that follow `tokens`; only what is not in the cache is read.

        `keep` is how many of them the next call is likely to share. A recurrent or hybrid model
        cannot be rewound, so its state is saved there.
        """
        self._rewind(tokens)
        if not self._rewinds and len(self.cached) < keep < len(tokens):
            self._extend(tokens[:keep])
            self._save()
        return self._extend(tokens)

    def read_at(self, tokens: list[int], places: Sequence[int]) -> list[Logits]:
        """For each of the rising `places`, the logits that follow `tokens[:place]`."""
        self._rewind(tokens[: places[0]])
        unread, ends = range(len(self.cached), places[-1]), sorted(set(places))
        answers = self._decode([_Entry(tokens[at], at, (0,), at + 1 in ends) for at in unread])
        self.cached = tokens[: places[-1]]
        return [answers[ends.index(place)] for place in places]

    def ask(self, tokens: list[int], places: Sequence[int], question: list[int]) -> list[Logits]:
        """For each of the rising `places`, the logits that follow `tokens[:place] + question`.

        Each question is a branch off the text, seen by nothing else, so the text and all the
        questions go through the model together. One question at a time would be a run of small
        batches, whose attention costs twice as much a token deep in a trace.
        """
        if len(places) == 1 or not self._rewinds:
            answers, states = [], []
            for place in places:
                answers.append(self.read(tokens[:place] + question, place))
                states += self.answer_states
            self.answer_states = states
            return answers
        self._rewind(tokens[: places[0]])
        branches = list(enumerate(places, 1))
        entries = [
            _Entry(tokens[at], at, [0, *(n for n, place in branches if at < place)], False)
            for at in range(len(self.cached), places[-1])
        ]
        for number, place in branches:
            llama.llama_memory_seq_cp(self._memory, 0, number, -1, -1)
            entries += _run(question, place, number)
        answers = self._decode(entries)
        for number, _ in branches:
            llama.llama_memory_seq_rm(self._memory, number, -1, -1)
        self.cached = tokens[: places[-1]]
        return answers

    def _rewind(self, tokens: list[int]) -> None:
        shared = min(len(self.cached), len(tokens) - 1)
        if self.cached[:shared] != tokens[:shared]:
            shared = next(i for i in range(shared) if self.cached[i] != tokens[i])
        if shared == len(self.cached):
            return
        if self._rewinds and llama.llama_memory_seq_rm(self._memory, 0, shared, -1):
            del self.cached[shared:]
            return
        self._rewinds = False
        self.forget()
        prefix, state = self._saved
        usable = 0 < len(prefix) < len(tokens) and prefix == tokens[: len(prefix)]
        with self._watched():
            if usable and llama.llama_state_seq_set_data(self._context, state, len(state), 0):
                self.cached = list(prefix)

    def _save(self) -> None:
        state = (ctypes.c_uint8 * llama.llama_state_seq_get_size(self._context, 0))()
        with self._watched():
            llama.llama_state_seq_get_data(self._context, state, len(state), 0)
        self._saved = list(self.cached), state

    def _extend(self, tokens: list[int]) -> Logits:
        (logits,) = self._decode(_run(tokens[len(self.cached) :], len(self.cached), 0))
        self.cached = list(tokens)
        return logits

    def _decode(self, entries: Sequence[_Entry]) -> list[Logits]:
        batch, shape = self._batch, (llama.llama_vocab_n_tokens(self._vocab),)
        size = math.ceil(len(entries) / math.ceil(len(entries) / BATCH))  # No small last batch.
        answers: list[Logits] = []
        self.answer_states = []
        for start in range(0, len(entries), size):
            chunk = entries[start : start + size]
            batch.n_tokens = len(chunk)
            for i, entry in enumerate(chunk):
                batch.token[i], batch.pos[i] = entry.token, entry.position
                batch.n_seq_id[i], batch.logits[i] = len(entry.sequences), entry.wants_logits
                row = batch.seq_id[i]
                for j, sequence in enumerate(entry.sequences):
                    row[j] = sequence
            _errors.clear()
            if self._hidden:
                self._hidden.start()
            with self._watched():
                failed = llama.llama_decode(self._context, batch)
                llama.llama_synchronize(self._context)
            if failed:
                self.forget()
                self._fail("llama.cpp could not run this model")
            finals = self._hidden.final() if self._hidden and self._final else []
            if self._hidden:
                self._keep(chunk, self._hidden.take(len(chunk)))
            answers += finals or [
                np.ctypeslib.as_array(llama.llama_get_logits_ith(self._context, i), shape).copy()
                for i, entry in enumerate(chunk)
                if entry.wants_logits
            ]
        return answers

    def _keep(self, chunk: Sequence[_Entry], states: States) -> None:
        for entry, state in zip(chunk, states, strict=True):
            if entry.sequences[0] == 0:
                self.states[entry.position :] = [state]
            if entry.wants_logits:
                self.answer_states.append(state)


def largest(logits: Logits) -> np.float32:
    most: np.float32 = logits.max()
    if not np.isfinite(most):
        raise ArithmeticError("the model's output is not a number; its file may be damaged")
    return most


def _run(tokens: Sequence[int], start: int, sequence: int) -> list[_Entry]:
    """Consecutive tokens of one sequence, with logits after the last."""
    last = start + len(tokens) - 1
    return [_Entry(token, at, (sequence,), at == last) for at, token in enumerate(tokens, start)]
