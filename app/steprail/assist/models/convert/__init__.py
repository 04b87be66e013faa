"""Turning a Hugging Face checkpoint into one GGUF, with no PyTorch and in little memory."""

import math
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import gguf
import numpy as np

from steprail.assist.models.convert.architecture import Architecture, Weight
from steprail.assist.models.convert.checkpoint import Checkpoint
from steprail.assist.models.convert.tensors import narrowed
from steprail.assist.models.convert.vocabulary import Vocabulary
from steprail.assist.models.download import need_room
from steprail.domain.errors import SteprailError
from steprail.domain.progress import OnProgress, quiet
from steprail.system import cpu
from steprail.system.atomic import replacing, scratch
from steprail.system.helper_process import HelperProcess

BITS = {"float": 32, "Q8_0": 8.5, "Q4_K_M": 5.2, "Q4_0": 4.9}
"""The file types, with about the most bits a weight. "float" keeps the checkpoint's own."""

_Q8 = gguf.GGMLQuantizationType.Q8_0


class Conversion:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.architecture = Architecture(checkpoint)
        self.vocabulary = Vocabulary(checkpoint)
        self.notes: Mapping[str, str] = {}
        """More for the file's header."""
        self.writes_text = True
        """If not, the output layer is left out."""

    def size(self, file_type: str) -> int:
        """About that of the GGUF."""
        if file_type not in BITS:
            raise SteprailError(f"There is no file type '{file_type}'. Use {', '.join(BITS)}.")
        tensors = [it.tensor for it in self.architecture.weights(self.writes_text)]
        values = sum(math.prod(it.shape) for it in tensors)
        return min(sum(it.size for it in tensors), int(values * BITS[file_type] / 8))

    def write(
        self, target: Path, file_type: str, name: str, on_progress: OnProgress = quiet
    ) -> None:
        """`target` appears whole or not at all; `name` is the model's own in it."""
        name = name or self.checkpoint.folder.resolve().name
        weights = self.architecture.weights(self.writes_text)
        size = self.size(file_type)
        with replacing(target) as draft:
            if file_type in ("float", "Q8_0"):
                need_room(target.parent, size)
                self._write(draft, weights, file_type == "Q8_0", name, on_progress)
                return
            cpu.require_for_llama()
            need_room(target.parent, size + self.size("float"))
            with scratch(target) as floats:
                self._write(
                    floats, weights, False, name, lambda done, it: on_progress(done / 2, it)
                )
                _quantize(floats, draft, file_type, size, on_progress)

    def _write(
        self, path: Path, weights: list[Weight], as_q8: bool, name: str, report: OnProgress
    ) -> None:
        kinds = [_kind(weight, as_q8) for weight in weights]
        factors = self.architecture.rope_factors()
        commonest = "Q8_0" if as_q8 else max(weights, key=lambda it: it.tensor.size).tensor.kind
        with closing(gguf.GGUFWriter(path, self.architecture.name)) as out:
            out.add_name(name)
            self.architecture.write(out)
            out.add_file_type(
                gguf.LlamaFileType["ALL_F32" if commonest == "F32" else f"MOSTLY_{commonest}"]
            )
            for key, text in self.notes.items():
                out.add_string(key, text)
            self.vocabulary.write(out)
            for weight, kind in zip(weights, kinds, strict=True):
                size = math.prod(gguf.quant_shape_to_byte_shape(weight.tensor.shape, kind))
                out.add_tensor_info(weight.name, weight.tensor.shape, np.dtype("f4"), size, kind)
            if factors is not None:
                out.add_tensor_info(
                    "rope_freqs.weight", factors.shape, factors.dtype, factors.nbytes
                )
            out.write_header_to_file()
            out.write_kv_data_to_file()
            out.write_ti_data_to_file()
        # The library writes only whole tensors, and a 7B model's largest is 2 GB as floats.
        with path.open("ab") as file:
            for number, (weight, kind) in enumerate(zip(weights, kinds, strict=True)):
                out.write_padding(file, file.tell())
                for data in _encoded(weight, kind):
                    report(number / len(weights), "converting")
                    file.write(data)
            if factors is not None:
                out.write_padding(file, file.tell())
                file.write(factors.tobytes())
            out.write_padding(file, file.tell())


def _kind(weight: Weight, as_q8: bool) -> gguf.GGMLQuantizationType:
    shape = weight.tensor.shape
    if len(shape) == 1:
        return gguf.GGMLQuantizationType.F32
    if as_q8 and shape[1] % gguf.GGML_QUANT_SIZES[_Q8][0] == 0:
        return _Q8
    return gguf.GGMLQuantizationType[weight.tensor.kind]


def _encoded(weight: Weight, kind: gguf.GGMLQuantizationType) -> Iterator[bytes]:
    for rows in weight.tensor.pieces(weight.head_rows or 1):
        if weight.head_rows:
            halves = rows.reshape(-1, 2, weight.head_rows // 2, *rows.shape[1:])
            rows = halves.swapaxes(1, 2).reshape(rows.shape)
        yield gguf.quantize(rows, kind).tobytes() if kind == _Q8 else narrowed(rows, kind.name)


def _quantize(source: Path, target: Path, file_type: str, size: int, report: OnProgress) -> None:
    """In a helper process, which ends if `report` raises."""
    factory = "steprail.assist.llama.quantizer:Quantizer"
    helper = HelperProcess("quantizer", factory, background=True)
    with closing(helper), ThreadPoolExecutor(1) as waiting:
        number = int(gguf.LlamaFileType[f"MOSTLY_{file_type}"])
        work = waiting.submit(helper.call, "quantize", source.absolute(), target.absolute(), number)
        try:
            while not work.done():
                report(min(1, 0.5 + target.stat().st_size / size / 2), "quantizing")
                time.sleep(0.1)
        finally:
            helper.interrupt()
        work.result()
