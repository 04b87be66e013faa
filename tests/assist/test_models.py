import hashlib
import json
import random
import re
from contextlib import closing, contextmanager
from pathlib import Path

import gguf
import pytest

from making import make_project, steprail
from serving import scripted_server
from steprail.assist.judges.quick_local import LocalJudge
from steprail.assist.models import catalogue, download, listed, memory
from steprail.assist.models.header import read_header
from steprail.domain.errors import Cancelled, SteprailError
from steprail.domain.settings import Settings
from steprail.domain.trace import Step, Trace
from steprail.project import Project
from steprail.project.prelabel import model_choice as choice
from steprail.system import capacity, cpu
from systems import link_or_copy, only_on_linux

DATA = b"GGUF" + random.Random(0).randbytes(600_000)
KNOWN = {"small.gguf": listed.RemoteFile(len(DATA), hashlib.sha256(DATA).hexdigest())}
SMALL = listed.STARTER._replace(
    file="small.gguf", size=len(DATA), source=listed.Source("a/b", "main", KNOWN)
)


@pytest.fixture
def hub(monkeypatch):
    """Stands in for the model hub. `answer` is given where the request wants to start."""
    monkeypatch.setattr(download, "_FIRST_WAIT", 0)

    @contextmanager
    def serving(answer):
        starts = []

        def get(request):
            starts.append(int(request.headers.get("Range", "bytes=0-")[6:-1]))
            return answer(starts[-1])

        with scripted_server(None, get=get) as server:
            monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda *_, **__: server.url)
            yield starts

    return serving


def whole(start):
    return 206 if start else 200, DATA[start:]


def test_a_stopped_download_goes_on_from_where_it_was(hub, tmp_path):
    def stop(fraction, words):
        raise Cancelled

    with hub(whole) as starts:
        with pytest.raises(Cancelled):
            catalogue.get(SMALL, tmp_path, stop)
        assert not catalogue.found(tmp_path)
        assert catalogue.get(SMALL, tmp_path).read_bytes() == DATA
        catalogue.get(SMALL, tmp_path)
    assert len(starts) == 2 and starts[1] > 0
    assert [it.name for it in tmp_path.iterdir()] == ["small.gguf"]


def test_a_line_that_keeps_dropping_still_gets_there(hub, tmp_path):
    def dropping(start):
        return whole(start)[0], DATA[start : start + 100_000], {"Content-Length": len(DATA) - start}

    with hub(dropping) as starts:
        assert catalogue.get(SMALL, tmp_path).read_bytes() == DATA
    assert starts == list(range(0, len(DATA), 100_000))


def test_a_server_that_ignores_the_range_starts_it_again(hub, tmp_path):
    (tmp_path / "small.gguf.partial").write_bytes(DATA[:1000])
    with hub(lambda _: whole(0)):
        assert catalogue.get(SMALL, tmp_path).read_bytes() == DATA


@pytest.mark.parametrize(
    ("answer", "words", "kept"),
    [
        ((200, DATA[::-1]), "checksum is wrong", False),
        ((200, b"<html>Sign in"), "did not send the model", True),
        ((404, b""), "answered 404", True),
        ((503, b""), "answered 503. Another try goes on", True),
    ],
    ids=["other bytes", "a login page", "gone", "busy"],
)
def test_a_failed_download_says_why_and_is_no_model(hub, tmp_path, answer, words, kept):
    partial = tmp_path / "small.gguf.partial"
    partial.write_bytes(DATA[:1000])
    with hub(lambda _: answer), pytest.raises(SteprailError, match=words):
        catalogue.get(SMALL, tmp_path)
    assert not catalogue.found(tmp_path) and partial.exists() == kept


def test_the_policy_stops_a_download_but_not_a_copy(hub, tmp_path, steprail_home):
    (steprail_home / "steprail-policy.toml").write_text("downloads = false")
    with hub(whole) as starts:
        with pytest.raises(SteprailError, match="turned off by the policy"):
            catalogue.get(SMALL, tmp_path)
        catalogue.own_folder().mkdir()
        (catalogue.own_folder() / SMALL.file).write_bytes(DATA)
        assert catalogue.get(SMALL, tmp_path).read_bytes() == DATA
    assert not starts


def test_a_model_too_large_for_a_stick_goes_in_parts_that_judge_alike(
    starter_model, tmp_path, monkeypatch
):
    catalogue.own_folder().mkdir()
    own = catalogue.own_folder() / listed.STARTER.file
    link_or_copy(starter_model, own)
    monkeypatch.setattr(capacity, "largest_file", lambda _: 70_000_000)
    first = catalogue.get_starter(tmp_path)
    assert sorted(tmp_path.iterdir()) == catalogue.parts_of(first) and catalogue.found(
        tmp_path
    ) == [first]
    assert max(it.stat().st_size for it in tmp_path.iterdir()) < 70_000_000
    assert catalogue.get_starter(tmp_path) == first and own.exists()
    trace, risks = Trace("t", "Add 2 and 3.", "It is 6.", (Step(0, 8),)), set()
    for model in (starter_model, first):
        with closing(LocalJudge(model, Settings(), background=False, context=512)) as judge:
            risks.add(judge.verdict(trace, trace.steps, 0).p_incorrect)
    assert len(risks) == 1


def test_a_fat_drive_is_told_from_others(tmp_path):
    mounts = (
        "30 1 8:2 / / rw shared:1 - ext4 /dev/sda2 rw\n"
        "91 30 8:17 / /media/a\\040stick rw,nosuid shared:7 - vfat /dev/sdb1 rw\n"
    )
    assert [capacity.file_system(mounts, it) for it in ("8:17", "8:2", "8:1")] == [
        "vfat",
        "ext4",
        "",
    ]
    assert capacity.largest_file(tmp_path) > capacity.MOST_ON_FAT


@only_on_linux("the kind of drive is read from /proc")
def test_a_folder_that_is_yet_to_be_made_on_a_fat_drive_has_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(capacity, "file_system", lambda *_: "vfat")
    assert capacity.largest_file(tmp_path / "kit" / "models") == capacity.MOST_ON_FAT


@pytest.mark.parametrize(("gibibytes", "largest"), [(8, "4b"), (16, "14b"), (32, "30b-a3b")])
def test_each_laptop_is_warned_off_what_it_cannot_hold(gibibytes, largest, monkeypatch):
    assert capacity.memory() > 1e9
    monkeypatch.setattr(capacity, "memory", lambda: int(0.95 * (gibibytes << 30)))
    maths = {"maths alone": "qwen2.5-math-prm-7b"} if gibibytes > 8 else {}
    assert {subjects: it.name for subjects, it in listed.recommended().items()} == {
        "maths and science": "smollm3-3b",
        **maths,
        "other subjects": f"qwen3-{largest}",
    }


@only_on_linux("the peak of a process's memory is read from /proc")
def test_the_memory_estimate_covers_what_the_model_takes(starter_model):
    shape = memory.Shape.of(read_header(starter_model))
    assert shape == listed.STARTER.shape
    trace = Trace("t", "Add 2 and 3.", "It is 6.", (Step(0, 8),))
    with closing(LocalJudge(starter_model, Settings(), background=False)) as judge:
        judge.verdict(trace, trace.steps, 0)
        status = Path(f"/proc/{judge.worker.pid}/status").read_text()
    peak = 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])
    assert peak < memory.needed(starter_model.stat().st_size, shape) < 1.6 * peak


def test_a_longer_context_can_be_what_does_not_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(capacity, "memory", lambda: 8 << 30)
    with (model := tmp_path / listed.SMOLLM3.file).open("wb") as file:
        file.truncate(listed.SMOLLM3.size)
    assert not choice.warnings(model) and "needs about" in choice.warnings(model, 65_536)[0]


def test_the_largest_model_beside_the_app_that_fits_is_used(tmp_path, monkeypatch):
    beside = tmp_path / "models"
    beside.mkdir()
    for name, size in (("small", 10), ("fair", 2000), ("huge", 30_000), ("._fair", 3000)):
        (beside / f"{name}.gguf").write_bytes(b"GGUF".ljust(size))
    monkeypatch.setattr(catalogue, "beside_app", lambda: [beside])
    system = memory.needed(2_500_000_000, memory.Shape())
    monkeypatch.setattr(capacity, "memory", lambda: system + 10_000)
    with Project(make_project(tmp_path)) as project:
        assert choice.chosen(project) == beside / "fair.gguf"
        project.local.set(model=str(tmp_path / "another drive" / "small.gguf"))
        assert choice.chosen(project) == beside / "small.gguf"


def test_a_calibrated_model_is_preferred_to_a_larger_one(steprail_home):
    for folder in ("models", "calibrations"):
        (steprail_home / folder).mkdir()
    with closing(gguf.GGUFWriter(steprail_home / "models" / "small.gguf", "ours")) as out:
        out.write_header_to_file()
        out.write_kv_data_to_file()
    (steprail_home / "models" / "larger.gguf").write_bytes(b"GGUF".ljust(2000))
    fitted, at_chance = {"name": "ours", "alone": {"verdict": 1}}, {"name": "chance"}
    for kind, preferred in ((fitted, "small.gguf"), (at_chance, "larger.gguf")):
        calibration = {**kind, "models": [{"general.architecture": "ours"}]}
        (steprail_home / "calibrations" / "ours.json").write_text(json.dumps(calibration))
        assert choice.model_at_hand().name == preferred


def test_a_processor_that_lacks_an_instruction_starts_no_model(starter_model, monkeypatch):
    monkeypatch.setattr(cpu, "missing_for_llama", lambda: ["avx2"])
    with pytest.raises(SteprailError, match=r"lacks AVX2\. Labelling still works"):
        LocalJudge(starter_model, Settings(), background=False)


def test_the_command_lists_and_finds_models(starter_model):
    listing = steprail("model", "list").stdout
    assert all(it.name in listing for it in listed.CATALOGUE) and "2.5 GB  Apache-2.0" in listing
    got = steprail("model", "get", "starter", "--to", starter_model.parent)
    assert got.stdout.strip() == str(starter_model)
    assert "The names: starter, smollm3-3b" in steprail("model", "get", "best", ok=False).stderr
