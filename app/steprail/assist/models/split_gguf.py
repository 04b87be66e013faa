"""Dividing a GGUF into parts that a FAT stick can hold. llama.cpp loads them from the first."""

from contextlib import closing, suppress
from pathlib import Path

import gguf

from steprail.system.atomic import WriteError, flush_file, remove_folder, rename

_OF_A_PART = 0.8
"""For tensors. The first part also holds the vocabulary."""


def split(source: Path, folder: Path, largest: int) -> Path:
    """Returns the first part, which is put in place last."""
    reader, draft = gguf.GGUFReader(source), folder / f".{source.stem}.parts"
    kind = gguf.Keys.General.ARCHITECTURE
    out = gguf.GGUFWriter(
        draft / source.name,
        reader.fields[kind].contents(),
        split_max_size=int(largest * _OF_A_PART),
    )
    for name, field in reader.fields.items():
        if name != kind and not name.startswith("GGUF."):
            item_type = field.types[-1] if field.types[1:] else None
            out.add_key_value(name, field.contents(), field.types[0], item_type)
    for tensor in reader.tensors:
        out.add_tensor(tensor.name, tensor.data, raw_dtype=tensor.tensor_type)
    try:
        remove_folder(draft)
        draft.mkdir()
        with closing(out):  # Windows could not remove the parts while they are open.
            out.write_header_to_file()
            out.write_kv_data_to_file()
            out.write_tensors_to_file()
        for part in sorted(draft.iterdir(), reverse=True):
            flush_file(part)
            first = rename(part, folder / part.name)
    except OSError as error:
        raise WriteError(folder / source.name, error) from error
    finally:
        with suppress(OSError):
            remove_folder(draft)
    return first
