import errno
import random
from contextlib import suppress

import gguf
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steprail.assist.models.header import read_header
from steprail.assist.models.split_gguf import split
from steprail.domain.errors import InputError
from steprail.system.atomic import WriteError


def write(path, tokens=2000, name="Маленькая"):
    out, lengths = gguf.GGUFWriter(path, "llama"), random.Random(0)
    out.add_name(name)
    out.add_block_count(3)
    out.add_head_count_kv([2, 0, 2])
    out.add_token_list(["é" * lengths.randrange(1, 40) for _ in range(tokens)])
    out.add_token_types([1] * tokens)
    out.add_add_bos_token(True)
    out.add_rope_freq_base(0.5)
    out.add_tensor("score.weight", np.zeros((2, 8), np.float32))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    return path


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return write(tmp_path_factory.mktemp("header") / "small.gguf")


def test_what_follows_a_large_vocabulary_is_read(tmp_path):
    header = read_header(write(tmp_path / "a.gguf", tokens=60_000))
    assert header.values == {
        "general.architecture": "llama",
        "general.name": "Маленькая",
        "llama.block_count": 3,
        "llama.attention.head_count_kv": (2, 0, 2),
        "tokenizer.ggml.add_bos_token": True,
        "llama.rope.freq_base": 0.5,
    }
    assert (header.vocabulary, header.size("block_count")) == (60_000, 3)
    assert header.tensors == {"score.weight": (8, 2)}
    assert header.text("llama.block_count") == "" and header.size("expert_count") == 0


def test_dividing_onto_a_full_stick_leaves_nothing_open_or_behind(small, tmp_path, monkeypatch):
    parts = []

    def fill_up(writer):
        parts.extend(writer.fout)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(gguf.GGUFWriter, "write_tensors_to_file", fill_up)
    (stick := tmp_path / "stick").mkdir()
    with pytest.raises(WriteError, match="No space left"):
        split(small, stick, 1_000_000)
    assert parts and all(it.closed for it in parts) and not list(stick.iterdir())


def test_a_replaced_file_is_read_again(tmp_path):
    for name in ("one", "another"):
        assert read_header(write(tmp_path / "a.gguf", name=name)).text("general.name") == name


def test_a_file_that_is_no_whole_model_is_named(small, tmp_path):
    (tmp_path / "short.gguf").write_bytes(small.read_bytes()[:30_000])
    (tmp_path / "page.gguf").write_text("<html>")
    for name, words in (
        ("short.gguf", r"short\.gguf, byte .* damaged or incomplete"),
        ("page.gguf", "not a GGUF"),
        ("gone.gguf", "cannot be read"),
        ("", "not a GGUF"),
    ):
        with pytest.raises(InputError, match=words):
            read_header(tmp_path / name)


@given(at=st.integers(-260, 400), damage=st.binary(min_size=1, max_size=8))
def test_damage_gives_no_other_error(small, tmp_path_factory, at, damage):
    data = bytearray(small.read_bytes())
    data[at : at + len(damage)] = damage
    path = tmp_path_factory.mktemp("damaged") / "a.gguf"
    path.write_bytes(data)
    with suppress(InputError):
        read_header(path)
