import pytest

from steprail.assist import models
from steprail.domain.errors import SteprailError


def offline(*_):
    raise ConnectionError("no route\nand a long explanation")


def test_a_failed_download_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(SteprailError, match=r"could not be downloaded: no route$"):
        models.get_starter(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_model_that_is_there_needs_no_network(starter_model, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert models.get_starter(starter_model.parent) == starter_model


def test_other_weights_are_refused(tmp_path, monkeypatch):
    (tmp_path / "weights").write_text("something else")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: tmp_path / "weights")
    with pytest.raises(SteprailError, match="checksum is wrong"):
        models.get_starter(tmp_path)
    assert not models.starter_path(tmp_path).exists()
