import numpy as np
import pytest

from pipelines.evaluation.score_files import read_scores
from streamer.errors import BadInput

FORMS = {
    "kinds": "kind,score\ngenuine,9.5\nImpostor,1\nimpostor,\ngenuine,8\n",
    "flags": "Run 7\n\nScore;Label\n9,5;TRUE\n1;0\nn/a;false\n8;1\n",
    "people": "claimed,actual,score\na,a,9.5\nb,a,1\na,b,NaN\nB,b,8\n",
    "named matrix": ",a,b\na,9.5,1\nb,,8\n",
    "numbered matrix in another order": "probe;2;1\n1;1;9,5\n2;8;\n",
    "bare matrix": "9.5\t1\nnan\t8\n",
}


def read(tmp_path, text):
    (tmp_path / "scores.csv").write_text(text)
    return read_scores(tmp_path / "scores.csv").scores


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_scores(tmp_path, form):
    scores = read(tmp_path, FORMS[form])
    np.testing.assert_equal(scores.genuine, [9.5, 8])
    np.testing.assert_equal(scores.impostor, [1, np.nan])


def test_a_sample_against_itself_is_not_a_genuine_score(tmp_path):
    scores = read(tmp_path, ",a,a,b\na,100,7,1\na,7,100,2\nb,1,2,100\n")
    assert (scores.genuine.tolist(), scores.impostor.tolist()) == ([7], [1, 2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("score\n1\n", "does not say which rows are genuine"),
        ("kind,score\nmaybe,1\n", "line 2: kind is 'maybe'"),
        ("claimed,actual,kind,score\na.,a,genuine,1\n", "line 2: it is marked genuine"),
        ("claimed,actual,score\n,,1\n", "line 2: claimed is empty"),
        (",a,b\na,9,1\nb,1,8\nTotal,10,9\n", "line 4: 'Total' is not a probe"),
        ("1\n2\n", "needs the impostor list"),
        ("1,2\n3,4\n5,6\n", "is no matrix"),
        ("kind,score,modality\n1,1,palm\n0,0,iris\n", "mixes several"),
    ],
)
def test_unclear_files_are_refused(tmp_path, text, message):
    with pytest.raises(BadInput, match=message):
        read(tmp_path, text)
