"""llama.cpp's quantizer, for a helper process."""

import ctypes
import os
from pathlib import Path

import llama_cpp as llama

from steprail.assist.llama import backends
from steprail.domain.errors import SteprailError

_MOST_IN_MEMORY = 256 << 20


class Quantizer:
    def quantize(self, source: Path, target: Path, file_type: int) -> None:
        backends.start()
        params = llama.llama_model_quantize_default_params()
        params.ftype, params.max_buf_size = file_type, _MOST_IN_MEMORY
        names = os.fsencode(source), os.fsencode(target)
        if llama.llama_model_quantize(*names, ctypes.byref(params)):
            raise SteprailError(
                "llama.cpp could not quantize the model. The disk may be full, or some of the "
                "weights may not be numbers."
            )
