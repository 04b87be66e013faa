"""llama.cpp, with a cache that is rewound instead of read again. Worker process only."""

import ctypes
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import llama_cpp as llama
import numpy as np
from numpy.typing import NDArray

from steprail.domain.errors import InputError

_BATCH = 512
_ERROR_LEVEL = 4
_errors: list[str] = []


@llama.llama_log_callback  # type: ignore[untyped-decorator]
def _log(level: int, text: bytes, _: Any) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())
        print(_errors[-1], file=sys.stderr, flush=True)


class Engine:
    def __init__(self, path: str, threads: int, context: int) -> None:
        self._path = path
        llama.llama_log_set(_log, ctypes.c_void_p())  # type: ignore[arg-type]
        llama.llama_backend_init()
        # All layers on the GPU where the build has one; if they do not fit there, none.
        for gpu_layers in (999, 0) if llama.llama_supports_gpu_offload() else (0,):
            if self._load(gpu_layers, threads, context):
                break
        else:
            self._fail("llama.cpp could not load this model")
        self._vocab: Any = llama.llama_model_get_vocab(self._model)
        self._memory: Any = llama.llama_get_memory(self._context)
        self._batch = llama.llama_batch_init(_BATCH, 0, 1)
        self.cached: list[int] = []
        self._saved: tuple[list[int], Any] = ([], None)
        self._rewinds = not (
            llama.llama_model_is_recurrent(self._model) or llama.llama_model_is_hybrid(self._model)
        )

    def _load(self, gpu_layers: int, threads: int, context: int) -> bool:
        _errors.clear()
        model_params = llama.llama_model_default_params()
        model_params.n_gpu_layers = gpu_layers
        self._model: Any = llama.llama_model_load_from_file(os.fsencode(self._path), model_params)
        if not self._model:
            return False
        self.context_size = min(context, llama.llama_model_n_ctx_train(self._model) or context)
        params = llama.llama_context_default_params()
        params.n_ctx = self.context_size
        params.n_batch = params.n_ubatch = _BATCH
        params.n_threads = params.n_threads_batch = threads
        self._context: Any = llama.llama_init_from_model(self._model, params)
        if not self._context:
            llama.llama_model_free(self._model)
        return bool(self._context)

    def _fail(self, what: str) -> NoReturn:
        raise InputError(
            self._path, None, f"{what}: {_errors[0] if _errors else 'no reason given'}"
        )

    @property
    def chat_template(self) -> str:
        return (llama.llama_model_chat_template(self._model, None) or b"").decode()

    @property
    def first_tokens(self) -> list[int]:
        """The begin-of-text token, if the model wants one."""
        wanted = llama.llama_vocab_get_add_bos(self._vocab)
        return [llama.llama_vocab_bos(self._vocab)] if wanted else []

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

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(512)
        return buffer[: llama.llama_token_to_piece(self._vocab, token, buffer, 512, 0, False)]  # type: ignore[return-value]

    def ends_reply(self, token: int) -> bool:
        return bool(llama.llama_vocab_is_eog(self._vocab, token))

    def forget(self) -> None:
        llama.llama_memory_clear(self._memory, False)
        self.cached = []

    def read(self, tokens: Sequence[int], keep: int = 0) -> NDArray[np.float32]:
        """The logits that follow `tokens`; only what is not in the cache is read.

        `keep` is how many of them the next call is likely to share. A recurrent or hybrid model
        cannot be rewound, so its state is saved there.
        """
        self._rewind(tokens)
        if not self._rewinds and len(self.cached) < keep < len(tokens):
            self._decode(tokens[len(self.cached) : keep])
            self._save()
        self._decode(tokens[len(self.cached) :])
        logits = llama.llama_get_logits_ith(self._context, -1)
        return np.ctypeslib.as_array(logits, (llama.llama_vocab_n_tokens(self._vocab),)).copy()

    def _rewind(self, tokens: Sequence[int]) -> None:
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
        if usable and llama.llama_state_seq_set_data(self._context, state, len(state), 0):  # type: ignore[arg-type]
            self.cached = list(prefix)

    def _save(self) -> None:
        state = (ctypes.c_uint8 * llama.llama_state_seq_get_size(self._context, 0))()  # type: ignore[arg-type]
        llama.llama_state_seq_get_data(self._context, state, len(state), 0)  # type: ignore[arg-type]
        self._saved = list(self.cached), state

    def _decode(self, tokens: Sequence[int]) -> None:
        batch = self._batch
        for start in range(0, len(tokens), _BATCH):
            chunk = tokens[start : start + _BATCH]
            batch.n_tokens = len(chunk)
            for i, token in enumerate(chunk):
                batch.token[i], batch.pos[i] = token, len(self.cached) + i
                batch.n_seq_id[i], batch.seq_id[i][0] = 1, 0
                batch.logits[i] = start + i == len(tokens) - 1
            _errors.clear()
            if llama.llama_decode(self._context, batch):
                self.forget()
                self._fail("llama.cpp could not run this model")
            self.cached += chunk
