"""Choices, documents, images and references, and what is said of fields that get no role."""

import base64
import io
import json
import re
import shlex
import zipfile

import pytest
from PIL import Image

from formats.reading import (
    SAVERS,
    as_jsonl,
    import_into,
    notices,
    read,
    texts,
    write,
    write_parquet,
)
from making import steprail
from steprail.assist.answers.outcome import unaided_outcome
from steprail.domain.errors import InputError
from steprail.formats import limits
from steprail.project import Project
from systems import needs_symlinks

BASE = {"question": "Which is red?", "response": "Blood is red.\n\nSo it is B."}
LETTERED = "Which is red?\n\nA. grass\nB. blood\nC. sky"
LONG = (
    "The tenant shall give notice in writing, no later than sixty days before the end of the term."
)


@pytest.fixture
def jsonl(tmp_path):
    return lambda *records: write(tmp_path / "t.jsonl", as_jsonl(records))


def picture(size=(8, 8), format="PNG", mode="L"):
    out = io.BytesIO()
    (Image.effect_noise(size, 50) if mode == "L" else Image.new(mode, size)).save(out, format)
    return out.getvalue()


PNG = picture()
BASE64 = base64.b64encode(PNG).decode()


@pytest.mark.parametrize("container", SAVERS)
@pytest.mark.parametrize(
    "fields",
    [
        {"options": ["grass", "blood", "sky"]},
        {"choices": ["A. grass", "B. blood", "C. sky"]},
        {"options": {"A": "grass", "B": "blood", "C": "sky"}},
        {"choices": {"text": ["grass", "blood", "sky"], "label": ["A", "B", "C"]}},
        {
            "choices": [
                {"text": t, "label": a}
                for a, t in zip("ABC", ("grass", "blood", "sky"), strict=True)
            ]
        },
        {"options": "grass\nblood\nsky"},
        {"A": "grass", "B": "blood", "C": "sky", "D": None},
        {"shuffled_options": [{"text": "grass"}, {"text": "blood"}, {"text": "sky"}]},
        {"opa": "grass", "opb": "blood", "opc": "sky"},
        {"question": LETTERED, "options": ["grass", "blood", "sky"]},
    ],
)
def test_choices(tmp_path, container, fields):
    (it,) = read(SAVERS[container](tmp_path, [BASE | fields]))
    assert (it.trace.problem, it.trace.meta.keys() - {"shuffled_options"}) == (LETTERED, set())


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"choices": ["0", "4", "2"], "answer": 2}, "C"),
        ({"options": ["0", "4", "2"], "answer": 4}, "4"),
        ({"options": ["grass", "blood"], "answer": 1}, None),
        ({"options": ["grass", "blood"], "answer_index": 1}, "B"),
        ({"answers": {"text": ["blood", "gore"], "answer_start": [3, 9]}}, '["blood", "gore"]'),
        ({"reward_model": {"ground_truth": "blood"}}, "blood"),
        ({"answer": "One and one.\n#### 2"}, "2"),
        ({"correct": True}, None),
        ({"endings": ["grass", "blood", "sky"], "label": "2"}, None),
        ({"label": "42"}, "42"),
    ],
)
def test_references(jsonl, fields, expected):
    assert read(jsonl(BASE | fields))[0].trace.reference_answer == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"context": "biology", "options": {"temperature": 0, "seed": 1}}, []),
        ({"context": [1, 2, 3]}, []),
        ({"passages": [LONG, "Or not."]}, [("Passages 1", LONG), ("Passages 2", "Or not.")]),
        ({"context": [["Lease", [LONG, " So."]]]}, [("Lease", f"{LONG} So.")]),
        ({"context": {"title": ["Lease"], "sentences": [[LONG]]}}, [("Lease", LONG)]),
        ({"docs": [{"page_content": LONG, "source": "a.pdf"}]}, [("a.pdf", LONG)]),
        (
            {"system": LONG, "tools": [{"name": "f"}]},
            [("System prompt", LONG), ("Tools", '[{"name": "f"}]')],
        ),
    ],
)
def test_documents(jsonl, fields, expected):
    (it,) = read(jsonl(BASE | fields))
    assert (it.trace.problem, list(it.trace.documents)) == (BASE["question"], expected)


def test_a_solution_that_was_cut_into_the_steps_is_no_key(jsonl):
    steps = ["Blood is red.", "So it is B."]
    (it,) = read(
        jsonl({"question": "Why?", "steps": steps, "solution": "1. " + "\n2. ".join(steps)})
    )
    assert it.trace.reference_solution is None


def test_a_judges_reasoning_is_not_the_models(jsonl):
    path = jsonl(BASE | {"score": 1, "reasoning": LONG})
    assert texts(read(path)[0]) == ["Blood is red.", "So it is B."]
    assert "'reasoning'" in notices(path)


def chat(block):
    asked = {"role": "user", "content": [{"type": "text", "text": "What is it?"}, block]}
    return {"messages": [asked, {"role": "assistant", "content": "Noise."}]}


@pytest.mark.parametrize(
    "record",
    [
        BASE | {"image": "scans/a.png"},
        BASE | {"image_path": "scans\\a.png"},
        BASE | {"images": [f"data:image/png;base64,{BASE64}"]},
        BASE | {"image": "gone/a.png", "decoded_image": {"bytes": BASE64, "path": None}},
        BASE | {"figure": "scans/a.png", "image_url": "https://example.invalid/a.png"},
        chat(
            {
                "type": "image",
                "source": {"type": "base64", "media_type": "image/png", "data": BASE64},
            }
        ),
        chat({"type": "input_image", "image_url": f"data:image/png;base64,{BASE64}"}),
        chat({"inlineData": {"mimeType": "image/png", "data": BASE64}}),
        chat({"image": {"format": "png", "source": {"bytes": BASE64}}}),
        chat({"type": "image", "image": "scans/a.png"}),
        chat({"type": "image"}) | {"images": ["scans/a.png"]},
    ],
)
def test_images(tmp_path, jsonl, record):
    (tmp_path / "scans").mkdir()
    write(tmp_path / "scans" / "a.png", PNG)
    (it,) = read(jsonl(record))
    assert [(image.media_type, image.data) for image in it.trace.images] == [("image/png", PNG)]
    assert BASE64 not in it.trace.text + json.dumps(it.trace.meta)


def test_an_image_late_in_a_parquet_file_is_stored_once_and_tells_traces_apart(tmp_path):
    other = picture(format="JPEG")
    late = [BASE | {"n": 0, "image": {"bytes": data, "path": "a"}} for data in (PNG, other)]
    late.append(late[0] | {"response": "Green."})
    plain = [{"question": f"{n}?", "response": "No."} for n in range(60)]
    with Project(tmp_path / "p.steprail", create=True) as project:
        assert (
            import_into(project, write_parquet(tmp_path / "t.parquet", plain + late)).traces == 63
        )
        stored = [
            project.image(image.sha256) for it in project.records() for image in it.trace.images
        ]
        with project.db.read() as connection:
            assert connection.execute("SELECT count(*) FROM images").fetchone() == (2,)
    assert stored == [PNG, other, PNG]


def test_large_images_come_back_from_the_lossless_export(tmp_path, jsonl):
    names = [write(tmp_path / f"{n}.png", picture((2700, 2700))).name for n in range(2)]
    out, again = tmp_path / "out.jsonl", tmp_path / "again.steprail"
    steprail("import", tmp_path / "p.steprail", jsonl(BASE | {"images": names}))
    steprail("export", tmp_path / "p.steprail", "--format", "steprail", "--out", out)
    assert out.stat().st_size > limits.RECORD_CHARS
    steprail("import", again, out)
    with Project(again) as project:
        found = [project.image(image.sha256) for image in project.record(1).trace.images]
    assert found == [(tmp_path / name).read_bytes() for name in names]


def test_an_address_is_kept_and_never_fetched(jsonl):
    path = jsonl(chat({"type": "image_url", "image_url": {"url": "https://example.invalid/a"}}))
    (image,) = read(path)[0].trace.images
    assert (image.name, image.sha256) == ("https://example.invalid/a", "")
    assert "only the address of 1 image" in notices(path)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gone.png", "is missing"),
        ("../secret.png", "is outside the folder"),
        ("{outside}", "is outside the folder"),
        ("file://{outside}", "is outside the folder"),
        pytest.param("link.png", "is outside the folder", marks=needs_symlinks),
        ("cut.jpg", "is damaged"),
        ("text.png", "is damaged"),
        ("heavy.png", "larger than the limit of 10 MB"),
        ("vast.png", "more pixels than the limit"),
    ],
)
def test_a_bad_image_names_the_record_and_leaves_the_project(tmp_path, name, cause):
    folder, outside = tmp_path / "sent", write(tmp_path / "secret.png", PNG)
    folder.mkdir()
    made = {
        "cut.jpg": lambda: picture((200, 200), "JPEG")[:3000],
        "text.png": lambda: "not an image",
        "heavy.png": lambda: PNG + bytes(limits.IMAGE_BYTES),
        "vast.png": lambda: picture((8000, 8000), mode="1"),
    }
    if name in made:
        write(folder / name, made[name]())
    if name == "link.png":
        (folder / name).symlink_to(outside)
    path = write(
        folder / "t.jsonl", as_jsonl([BASE, BASE | {"image": name.format(outside=outside)}])
    )
    with Project(tmp_path / "p.steprail", create=True) as project:
        with pytest.raises(InputError, match=f"t.jsonl, line 2: the image .*{cause}"):
            import_into(project, path)
        assert project.trace_count() == 0


def test_an_inspect_log_packed_with_zstandard(tmp_path):
    from steprail.formats.containers.archive import zipfile as newer

    with newer.ZipFile(tmp_path / "log.eval", "w", newer.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", '{"eval": {"model": "m"}}')
        archive.writestr("samples/1_epoch_1.json", json.dumps(chat({"type": "text", "text": ""})))
    (it,) = read(tmp_path / "log.eval")
    assert (texts(it), it.trace.meta) == (["What is it?", "Noise."], {"eval": {"model": "m"}})


def test_an_inspect_log_that_unpacks_past_the_limit(tmp_path):
    with zipfile.ZipFile(tmp_path / "log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(20):
            archive.writestr(f"samples/{number}.json", b" " * 15_000_000)
    with pytest.raises(InputError, match="unpacks to over"):
        read(tmp_path / "log.eval")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"clause": LONG}, "Text got no role.*'clause'"),
        ({"steps": ["a", "b"], "marks": [1, -1]}, "looks like labels.*'marks'"),
        ({"scan": f"data:image/png;base64,{BASE64}"}, "An image or a file.*'scan'"),
    ],
)
def test_what_gets_no_role_is_named_with_flags_that_work(jsonl, fields, words):
    path = jsonl(*[BASE | {"steps": ["a"]} if "steps" in fields else BASE] * 60, BASE | fields)
    assert re.search(words, notices(path))
    path = jsonl(BASE | fields)
    advised = re.findall(r"--(\w+)-key (\S+?)(?= or|\.$)", notices(path), re.M)
    assert advised
    for role, key in advised:
        assert key not in read(path, **{f"{role}_key": shlex.split(key)[0]})[0].trace.meta


def test_advice_leaves_out_what_fails_and_adds_what_else_is_needed(jsonl):
    path = jsonl({"aufgabe": "Was ist das?", "schritte": ["Eins.", "Zwei."], "zeilen": [{"n": 1}]})
    with pytest.raises(InputError) as refusal:
        read(path)
    assert "--steps-key schritte --problem-key aufgabe" in str(refusal.value)
    assert "key zeilen" not in str(refusal.value)
    with pytest.raises(InputError) as refusal:
        read(path, in_words=True)
    assert "“schritte” for List of steps" in str(refusal.value) and "--" not in refusal.value.cause


def test_nothing_to_grade_is_never_a_quiet_success(jsonl):
    asked = {"messages": [{"role": "user", "content": "Why?"}]}
    with pytest.raises(InputError, match="no record holds anything by a model to grade"):
        read(jsonl(asked))
    path = jsonl(chat({"type": "text", "text": ""}), asked)
    assert len(read(path)) == 1
    assert "nothing by a model to grade: 1 record (line 2)" in notices(path)


def test_a_dry_run_shows_the_first_trace_and_writes_nothing(tmp_path, jsonl):
    project, record = tmp_path / "p.steprail", BASE | {"picks": ["grass", "blood"], "clause": LONG}
    flags = "--dry-run", "--options-key", "picks", "--document-key", "clause"
    shown = steprail("import", project, jsonl(record, record | {"id": 2}), *flags).stdout
    for words in ("B. blood", LONG, "Step 2 (reasoning)\n    So it is B.", "2 traces with 4 steps"):
        assert words in shown
    failed = steprail(
        "import", project, jsonl(*[BASE] * 60, {"question": "?"}), "--dry-run", ok=False
    )
    assert (failed.returncode, "line 61" in failed.stderr, project.exists()) == (1, True, False)


def test_an_answer_that_the_file_calls_wrong_is_the_models(jsonl):
    right = {
        "question": "2 + 2?",
        "response": "It is \\boxed{4}.",
        "answer": "4",
        "is_correct": True,
    }
    wrong = right | {"response": "It is \\boxed{5}.", "answer": "5", "is_correct": False}
    found = [(it.trace.reference_answer, it.trace.final_answer) for it in read(jsonl(right, wrong))]
    assert found == [(None, "4"), (None, "5")]
    assert unaided_outcome(read(jsonl(*[right] * 60, wrong))[-1].trace).word == "unsure"
    assert read(jsonl(wrong | {"answer": "4"}))[0].trace.reference_answer == "4"


@pytest.mark.parametrize(
    "fields",
    [
        {"model_output": f"{LONG}\n\nSo B.", "response": None, "reasoning": f"Secret. {LONG}"},
        {"model_output": f"{LONG}\n\nSo B.", "response": None, "solution_steps": ["Secret."]},
        {"prediction": f"{LONG}\n\nSo B.", "response": None, "output": f"Secret. {LONG}"},
        {"verdict": "wrong", "evidence": f"Secret. {LONG}"},
        {"options": [{"text": "a", "is_correct": "Secret"}, {"text": "b", "is_correct": "no"}]},
        {"solution_image": "Secret.png", "ground_truth": "B", "answer": "Secret"},
    ],
)
def test_a_key_or_a_verdict_reaches_no_prompt_and_no_step(jsonl, fields):
    trace = read(jsonl(BASE | fields))[0].trace
    assert "Secret" not in repr((trace.problem, trace.text, trace.documents, trace.images))
    assert "Secret" in repr((trace.meta, trace.reference_solution))


def test_a_key_is_never_offered_as_a_document(jsonl):
    told = notices(jsonl(BASE | {"gold_text": LONG}))
    assert "--solution-key gold_text" in told and "--document-key" not in told


def test_examples_before_the_question_are_not_graded(jsonl):
    turns = [("user", "1 + 1?"), ("assistant", "2"), ("user", BASE["question"])]
    chat_ = {"messages": [{"role": role, "content": text} for role, text in turns]}
    alpaca = {"instruction": BASE["question"], "history": [["1 + 1?", "2"]]}
    for record in (chat_, alpaca):
        trace = read(jsonl(record | {"response": BASE["response"]}))[0].trace
        assert (trace.problem, sum(step.graded for step in trace.steps)) == (BASE["question"], 2)
        assert trace.documents == (("Earlier turns", "User: 1 + 1?\n\nAssistant: 2"),)


def test_an_image_that_the_question_links_to(tmp_path, jsonl):
    write(tmp_path / "a.png", PNG)
    (it,) = read(jsonl(BASE | {"question": "Is ![](a.png) like ![it](gone.png)?"}))
    assert [(image.name, image.data) for image in it.trace.images] == [
        ("a.png", PNG),
        ("gone.png", None),
    ]


def test_a_record_with_both_a_list_and_a_text_keeps_both(jsonl):
    both = BASE | {"steps": ["Red."], "thinking": "Hm."}
    listed, _ = read(jsonl(both, BASE | {"thinking": "Ah."}))
    assert (texts(listed), listed.trace.meta) == (["Red."], {"response": BASE["response"]})
    assert listed.trace.documents == (("The model's thinking", "Hm."),)
