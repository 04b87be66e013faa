"""Answers keep their meaning: when questions change, in an import, and in packs."""

import json
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import teams
from formats.reading import import_into
from leading import delivered
from making import make_project, read_lines, steprail, write_lines
from steprail.domain.errors import InputError, SteprailError
from steprail.domain.questions import spelling
from steprail.domain.questions.answering import Ask
from steprail.domain.questions.templates import TEMPLATES
from steprail.project import Project
from steprail.project.exporting import ExportOptions, export
from steprail.project.labelling.labeller import Labeller, UndoEntry

NEEDED = {"name": "needed", "on": "step", "choices": ["yes", "no"]}
QUALITY = {"name": "quality", "on": "trace", "scale": [1, 5]}


def ask(path, *questions):
    with Project(path, write=True) as project:
        project.configure({"questions": list(questions)})


def answer(path, person, name, value, steps=()):
    with Project(path, write=True) as project:
        labeller = Labeller(project, person)
        question = next(it for it in project.settings.questions if it.name == name)
        labeller.do(UndoEntry("", 1, 0, Ask(question, steps).events(labeller.sheet(1), value)))


def answers(path):
    """By the key of each question that was ever asked: each person's answers to it."""
    with Project(path) as project:
        works = project.record(1).works.items()
        said = [(name, it) for name, own in works for it in (*own.notes.values(), own.review)]
        found = {
            question.key: {name: value for name, it in said if (value := question.answer(it))}
            for question in project.questions()
        }
    return {key: given for key, given in found.items() if given}


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"choices": ["a", "b"]}, "Question 2: it needs a name"),
        ({"name": "q"}, "'q': it needs exactly one of"),
        ({"name": "q", "choices": ["a"]}, "'q': it needs from 2"),
        ({"name": "q", "choices": ["a", "a"]}, "'q': 'choices' has a twice"),
        ({"name": "q", "choices": [1, 2]}, "'q': each of 'choices' should be text"),
        ({"name": "q", "scale": [5, 1]}, "'q': a scale runs from a lower"),
        ({"name": "q", "scale": [1, 2.5]}, "'q': 'scale' should be two whole numbers"),
        ({"name": "q", "text": True, "on": "turn"}, "'q': 'on' should be step or trace"),
        ({"name": "q", "text": True, "requierd": True}, "'q': 'requierd' is unknown"),
        ({"name": "q", "text": True, "when": {"kind": "user"}}, "'q': 'kind' should be one of"),
        ({"name": "Needed", "text": True}, "'Needed': another question has that name"),
        ({"name": "severity", "scale": [1, 3]}, "'severity': that is the name of a ready-made"),
        ("chemistry", "'chemistry' is no question in JSON, and no template"),
    ],
)
def test_a_malformed_question_is_named_with_the_cause(question, cause):
    with pytest.raises(SteprailError, match=cause):
        spelling.parse([NEEDED, question])


FIELDS = ["name", "on", "prompt", "choices", "several", "scale", "ends", "text", "required", "when"]
VALUES = st.sampled_from(
    [None, True, False, 1, "", "q", "tags", "trace", [], ["a", "b"], [1, 5], [[]], {"tool": "t"}]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from([NEEDED, QUALITY]), st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=3)
)
def test_any_question_is_refused_in_words_or_is_written_as_it_was_read(question, changes):
    try:
        (read,) = spelling.parse([question | changes])
    except SteprailError as error:
        assert str(error).startswith("Question ")
    else:
        assert spelling.parse([json.loads(json.dumps(spelling.written(read)))]) == (read,)


def test_templates_by_name_on_the_command_line(tmp_path):
    done = steprail("config", tmp_path / "p.steprail", f"questions={','.join(TEMPLATES)}", "--json")
    names = [it["name"] for it in json.loads(done.stdout)["questions"]]
    assert {"fixable", "damage", "harm", "authority"} < {*names} and names.count("tags") == 1


@pytest.mark.parametrize(
    ("change", "what"),
    [
        ({"scale": [1, 7]}, "scale"),
        ({"ends": ["best", "worst"]}, "scale"),
        ({"prompt": "How bad is it?"}, "wording"),
        ({"on": "step"}, "place"),
        ({"scale": None, "text": True}, "kind"),
    ],
)
@pytest.mark.parametrize("imported", [False, True])
def test_an_answered_question_cannot_change_its_meaning(tmp_path, change, what, imported):
    path = make_project(tmp_path, teams.records(1), questions=[QUALITY | change])
    ask(path, QUALITY)
    if imported:
        reviews = [{"annotator": "ann", "answers": {"quality": 4}}]
        steps = [{"text": it} for it in teams.records(1)[0]["steps"]]
        teams.add(path, [teams.records(1)[0] | {"steps": steps, "reviews": reviews}])
    else:
        answer(path, "ann", "quality", 4)
    for _ in ("while it is asked", "after it was taken away"):
        with pytest.raises(SteprailError, match=f"'quality' already has answers, so its {what}"):
            ask(path, QUALITY | change)
        ask(path)
        assert answers(path) == {"quality": {"ann": 4}}
    ask(path, QUALITY | {"required": True})
    assert answers(path) == {"quality": {"ann": 4}}


def test_choices_can_be_reordered_and_renamed_and_old_answers_keep_their_words(tmp_path):
    path = make_project(tmp_path, questions=[NEEDED])
    answer(path, "ann", "needed", "no", (0,))
    ask(path, NEEDED | {"choices": ["never", "yes"]})
    with Project(path) as project:
        assert project.questions()[0].retired == ("no",)
    assert answers(path) == {"needed": {"ann": "no"}}


def test_changing_the_questions_refreshes_progress(tmp_path):
    steps = [{"text": "Think."}, {"text": 'bash({"a": 1})', "kind": "tool_call"}, {"text": "So."}]
    path = make_project(tmp_path, [{"problem": "p", "steps": steps}], mode="first_error")
    teams.label(path, "ann", 1, None, -1)

    def finished(when):
        ask(path, NEEDED | {"required": True, "when": when})
        return teams.rows(path, "SELECT finished FROM progress") == [(1,)]

    assert not finished({"tool": "bash"}) and finished({"tool": "search"})
    assert not finished({"incorrect": True})
    answer(path, "ann", "needed", "no", (1,))
    assert finished({"tool": "bash"}) and finished({"incorrect": True}) and not finished({})


def test_packs_with_other_questions_merge_in_any_order_and_lose_nothing(tmp_path):
    path = make_project(tmp_path, teams.records(1), questions=[NEEDED, QUALITY])
    _, packs = teams.deal(path, ["ann", "bob"], overlap=1)
    answer(packs["ann"], "ann", "quality", 5)
    answer(packs["ann"], "ann", "needed", "no", (0,))
    ask(path, NEEDED | {"choices": ["yes", "maybe"]}, QUALITY | {"scale": [1, 9]})
    teams.merge(packs["bob"], teams.deal(path, ["bob"], "again")[1]["bob"])
    answer(packs["bob"], "bob", "quality", 5)
    old = f"quality@{spelling.parse([QUALITY])[0].version}"
    for at, order in enumerate(permutations(packs.values())):
        copy = teams.copy(path, f"copy{at}")
        notices = "\n".join(it for file in order for it in teams.merge(copy, file).notices)
        assert answers(copy) == {"needed": {"ann": "no"}, "quality": {"bob": 5}, old: {"ann": 5}}
        assert "'quality' differs in ann" in notices and old in notices and "bob" not in notices
        assert "'needed' differs in ann" in notices and "maybe, no" in notices


def test_answers_survive_the_native_format_even_where_nothing_asks_them(tmp_path):
    path = make_project(tmp_path, questions=[NEEDED, QUALITY])
    answer(path, "ann", "needed", "no", (0, 1))
    answer(path, "ann", "quality", 2)
    with Project(path) as project:
        export(project, tmp_path / "a.jsonl", ExportOptions("steprail"))
    with Project(other := tmp_path / "other.steprail", create=True) as project:
        assert "needed" in "".join(import_into(project, tmp_path / "a.jsonl").notices)
        export(project, tmp_path / "b.jsonl", ExportOptions("steprail"))
    first = read_lines(tmp_path / "b.jsonl")[0]
    assert first == read_lines(tmp_path / "a.jsonl")[0]
    assert first["reviews"][0]["answers"] == {"quality": 2}
    ask(other, NEEDED, QUALITY)
    assert answers(other) == answers(path)


@pytest.mark.parametrize("name", ["potato", "csv", "xlsx"])
def test_answers_in_other_exports_import_again(tmp_path, name):
    questions = [NEEDED, QUALITY, {"name": "faults", "choices": ["1", "b"], "several": True}]
    path = make_project(tmp_path, questions=questions)
    teams.label(path, "ann", 1, 1)
    answer(path, "ann", "needed", "no", (0,))
    answer(path, "ann", "faults", ("1", "b"), (2,))
    answer(path, "ann", "quality", 2)
    file = tmp_path / f"out.{name.replace('potato', 'jsonl')}"
    with Project(path) as project:
        export(project, file, ExportOptions(name, annotator="ann"))
    with Project(other := tmp_path / "other.steprail", create=True) as project:
        project.configure({"questions": questions})
        import_into(project, file)
        assert "answers" not in str(project.trace(1).meta)
    assert len(answers(path)) == 3
    assert [[*it.values()] for it in answers(other).values()] == [["no"], [2], [("1", "b")]]


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ({"needed": "perhaps"}, "'needed' should be one of yes, no, but is 'perhaps'"),
        ({"needed": ["yes", "no"]}, "'needed' should be one of"),
        ({"needed": 0.5}, "'needed' should be text, a whole number or a list"),
        ({"quality": 3}, "'quality' should be on the whole trace"),
    ],
)
def test_an_imported_answer_outside_its_question_is_named(tmp_path, said, cause):
    path = make_project(tmp_path, [], questions=[NEEDED, QUALITY])
    record = {"problem": "p", "steps": [{"text": "So.", "notes": [{"answers": said}]}]}
    with Project(path, write=True) as project:
        with pytest.raises(InputError, match=f"line 1.*{cause}"):
            import_into(project, write_lines(tmp_path / "t.jsonl", [record]))
        assert not project.trace_count()
    assert cause in steprail("import", path, tmp_path / "t.jsonl", "--dry-run", ok=False).stderr


def test_a_wording_that_was_mended_while_packs_were_out_can_go_back(tmp_path):
    slip = QUALITY | {"prompt": "How god is it?"}
    path = make_project(tmp_path, teams.records(1), questions=[slip])
    pack = teams.deal(path, ["ann"])[1]["ann"]
    answer(pack, "ann", "quality", 5)
    ask(path, QUALITY | {"prompt": "How good is it?"})
    [notice] = teams.merge(path, pack).notices
    assert "“How god is it?”" in notice and "goes back" in notice
    ask(path, slip)
    assert answers(path) == {"quality": {"ann": 5}}
    with pytest.raises(SteprailError, match=r"stays “How god is it.”.*in the guidelines"):
        ask(path, QUALITY | {"prompt": "How good is it?"})


TASK = """
data_files: [traces.jsonl]
output_annotation_dir: out
annotation_schemes:
  - {annotation_type: radio, name: verdict, description: "Is it sound?",
     labels: [sound, {name: flawed, tooltip: x}], label_requirement: {required: true}}
  - {annotation_type: multiselect, name: faults, labels: [vague, long, rude]}
  - {annotation_type: likert, name: quality, size: 7, min_label: poor, max_label: fine}
  - {annotation_type: text, name: remarks}
  - {annotation_type: radio, name: useful, labels: [a, b], turn_level: true,
     turn_binding: {step_types: [action], tools: [search]}}
  - {annotation_type: span, name: spans}
"""


def test_potatos_schemes_come_along_with_their_answers(tmp_path):
    path = make_project(tmp_path, [], questions=[NEEDED])
    write_lines(tmp_path / "traces.jsonl", teams.records(2))
    (task := tmp_path / "task.yaml").write_text(TASK)
    ticks = [("verdict", "flawed", "flawed"), ("faults", "vague", "vague"), ("quality", "6", "6")]
    ticks += [("faults", "long", True), ("faults", "rude", False), ("remarks", "text_box", "Hm.")]
    said = {"t0": [[{"schema": it[0], "name": it[1]}, it[2]] for it in ticks]}
    for name, own in (("ann", said), ("idle", {})):
        (folder := tmp_path / "out" / name).mkdir(parents=True)
        state = {"user_id": name, "instance_id_to_label_to_value": own}
        (folder / "user_state.json").write_text(json.dumps(state, indent=2))
    row = {"instance_id": "t0", "user_id": "bob", "labels": {"quality": {"scale_2": "2"}}}
    with Project(path, write=True) as project:
        notices = "\n".join(import_into(project, config=task).notices)
        import_into(project, write_lines(tmp_path / "annotations.jsonl", [row]))
        _, verdict, _, quality, _, useful = project.settings.questions
    assert "annotation_schemes[5] (span)" in notices and "'verdict_scheme'" in notices
    assert (verdict.prompt, verdict.required) == ("Is it sound?", True)
    assert (quality.scale, quality.ends) == ((1, 7), ("poor", "fine"))
    assert (useful.on, useful.when.tools) == ("step", ("search",))
    assert answers(path) == {
        "verdict_scheme": {"ann": "flawed"},
        "faults": {"ann": ("long", "vague")},
        "quality": {"ann": 6, "bob": 2},
        "remarks": {"ann": "Hm."},
    }


def test_potatos_answers_by_turn_come_along_where_their_place_is_sure(tmp_path):
    def turns(*speakers, key="speaker", text="text"):
        return [{key: it, text: f"search(turn={at})"} for at, it in enumerate(speakers)]

    call = {"role": "assistant", "tool_calls": [{"function": {"name": "find", "arguments": "{}"}}]}
    chat = turns("user", "tool", "assistant", key="role", text="content")
    traces = {
        "listed": {"steps": ["One.", "Two.", "Three."]},
        "agent": {"conversation": turns("User", "Agent (Thought)", "Agent (Action)")},
        "named": {"steps": [{"text": f"Step {n}.", "turn_id": f"t{n}"} for n in (1, 2, 3)]},
        "raw": {"solution": "One.\n\nTwo.\n\nThree."},
        "calls": {"messages": [chat[0], call, *chat[1:]]},
    }
    faults = {"name": "faults", "choices": ["a", "b"], "several": True}
    path = make_project(tmp_path, [], questions=[NEEDED, faults])
    for name, body in traces.items():
        teams.add(path, [{"id": name, "problem": name, **body}])

    def stored(scheme, name, **by_turn):
        speaker = {"speaker": "assistant"} if name == "calls" else {}
        data = {"v": 1, "turns": {turn: it | speaker for turn, it in by_turn.items()}}
        return [{"schema": scheme, "name": "_data"}, json.dumps(data)]

    said = {
        name: [
            stored("needed", name, t0={"value": "yes"}, t2={"value": "no"}),
            stored("faults", name, t2={"values": ["b", "a"]}),
        ]
        for name in traces
    }
    state = {"user_id": "ann", "instance_id_to_label_to_value": said}
    with Project(path, write=True) as project:
        notices = import_into(project, write_lines(tmp_path / "state.jsonl", [state])).notices
        found = {
            (sheet.trace.id, at): sheet.note(at).answers
            for sheet in (it.sheet("ann") for it in project.records())
            for at in range(len(sheet.steps))
            if sheet.note(at).answers
        }
        said["listed"] = [stored("needed", "listed", t1={"value": "perhaps"})]
        with pytest.raises(InputError, match="'needed' should be one of yes, no"):
            import_into(project, write_lines(tmp_path / "bad.jsonl", [state]))
    last = {"needed": "no", "faults": ("a", "b")}
    assert found == {("listed", 0): {"needed": "yes"}, ("listed", 2): last, ("agent", 2): last}
    assert "7 answers to 'needed'" in str(notices) and "3 answers to 'faults'" in str(notices)


def test_answering_a_question_that_a_top_up_reworded_keeps_the_earlier_answer(tmp_path):
    old, new = (QUALITY | {"prompt": f"How {it} is it?"} for it in ("long", "good"))
    path = make_project(tmp_path, teams.records(1), questions=[old])
    pack = teams.deal(path, ["ann"])[1]["ann"]
    teams.label(pack, "ann", 1, 1, 1)
    answer(pack, "ann", "quality", 5)
    was, now = (spelling.parse([it])[0].versioned for it in (old, new))
    warning = steprail("config", path, f"questions={json.dumps([new])}").stderr
    assert all(it in warning for it in ("'quality' has another wording", "packs of ann", was))
    [notice] = teams.merge(pack, teams.deal(path, ["ann"], "more", top_up=True)[1]["ann"]).notices
    assert "'quality' has another wording" in notice
    answer(pack, "ann", "quality", None)
    assert answers(pack) == {was: {"ann": 5}}
    answer(pack, "ann", "quality", 2)
    teams.merge(path, pack)
    assert answers(path) == {"quality": {"ann": 2}, was: {"ann": 5}}
    for per_annotator in (False, True):
        [row] = delivered(path, "potato", per_annotator=per_annotator)
        assert row["answers"] == {"quality": 2, was: 5}
    with pytest.raises(SteprailError, match="'quality' already has answers"):
        ask(path, QUALITY)
    ask(path, old)
    assert answers(path) == {"quality": {"ann": 5}, now: {"ann": 2}}
    assert delivered(path, "potato")[0]["answers"] == {"quality": 5, now: 2}
    (tmp_path / "other").mkdir()
    other = make_project(tmp_path / "other", [], questions=[new])
    teams.add(other, delivered(path, "steprail", internal=True))
    assert answers(other) == {"quality": {"ann": 2}}
