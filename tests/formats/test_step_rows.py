import pytest

from steprail.domain.errors import InputError
from steprail.project import Project
from steprail.project.importing.files import ImportOptions, ReadOptions, import_files


def imported(tmp_path, text, **options):
    (tmp_path / "rows.csv").write_text(text)
    with Project(tmp_path / "p.steprail", create=True) as project:
        import_files(project, [tmp_path / "rows.csv"], ImportOptions(**options))
        return {
            (it.trace.id, name): [int(label.reward) for label in work.labels.values()]
            for it in project.records()
            for name, work in it.works.items()
        }


def test_rows_may_take_turns_between_annotators(tmp_path):
    text = "id,annotator,step,text,reward\nt,a,1,x,1\nt,b,1,x,1\nt,a,2,y,-1\nt,b,2,y,0\n"
    assert imported(tmp_path, text) == {("t", "a"): [1, -1], ("t", "b"): [1, 0]}


def test_a_label_of_zero_is_not_guessed_at(tmp_path):
    text = "id,step,text,label\nt,1,x,1\nt,2,y,0\n"
    with pytest.raises(InputError, match="may mean neutral or incorrect"):
        imported(tmp_path, text)
    assert imported(tmp_path, text, read=ReadOptions("step-rows")) == {("t", "imported"): [1, 0]}


def test_skipping_a_bad_row_never_shortens_a_trace(tmp_path):
    text = "id,step,text,reward\nt,1,x,1\nt,2,too,many,cells\nu,1,z,-1\n"
    assert imported(tmp_path, text, skip_bad=True) == {("u", "imported"): [-1]}
