from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from pipelines.evaluation.corpus import find_entries
from pipelines.evaluation.protocols import Corpus, plan_trials, usual_protocol
from pipelines.evaluation.scores import Kind
from pipelines.modality import CorpusEntry
from streamer.errors import BadInput

MODALITY = SimpleNamespace(
    name="palm", suffixes=(".png",), fewest_references=1, find_corpus=lambda _: None
)


def corpus(names):
    """`a12` is person a's second sample of visit 1; a capital is a forgery."""
    kinds = {True: "forgery", False: "genuine"}
    return Corpus.of(
        [
            CorpusEntry(n[0].lower(), int(n[1]), kinds[n[0].isupper()], Path(n))
            for n in names.split()
        ]
    )


def planned(names, protocol, references=2):
    found = corpus(names)
    trials = plan_trials(found, protocol, references)
    kinds = found.label(trials, np.zeros(len(trials))).kinds
    name = [path.name for path in trials.files]
    return {
        f"{'+'.join(name[n] for n in trials.enrolments[e])} {name[p]} {Kind(kind).name.lower()}"
        for e, p, kind in zip(trials.enrolment, trials.probe, kinds, strict=True)
    }


def test_first_enrolls_the_earliest_and_tries_forgeries_and_others_first_samples():
    assert planned("a21 a11 a12 A11 b11 b12 b13 c11", "first") == {
        "a11+a12 a21 genuine",
        "a11+a12 A11 forgery",
        "a11+a12 b11 impostor",
        "a11+a12 c11 impostor",
        "b11+b12 b13 genuine",
        "b11+b12 a11 impostor",
        "b11+b12 c11 impostor",
    }


def test_all_pairs_takes_each_pair_once():
    expected = {"a11 a12 genuine", "a11 b11 impostor", "a12 b11 impostor"}
    assert planned("a11 a12 b11", "all-pairs") == expected


@pytest.mark.parametrize("protocol", ["visits", "gallery"])
def test_later_samples_meet_every_template(protocol):
    expected = {"a11 a21 genuine", "a11 b21 impostor", "b11 a21 impostor", "b11 b21 genuine"}
    assert planned("a11 a21 b11 b21", protocol, references=1) == expected


def test_the_usual_protocol_follows_the_corpus():
    corpora = ["a11 a12 b21", "a11 a21", "a11 A11"]
    assert [usual_protocol(corpus(c), MODALITY) for c in corpora] == [
        "all-pairs",
        "visits",
        "first",
    ]


@pytest.mark.parametrize(
    ("names", "protocol", "message"),
    [
        ("a11 a12 b11", "first", "more than 2 genuine samples"),
        ("a11 a12 b11", "visits", "two visits"),
        ("A11 B11", "first", "more than 2 genuine samples"),
        ("a11 a12", "all-pairs", "no impostors"),
    ],
)
def test_too_small_a_corpus_says_what_it_lacks(names, protocol, message):
    with pytest.raises(BadInput, match=message):
        planned(names, protocol)


def listed(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    entries = find_entries(MODALITY, folder)
    return [(e.person, e.visit, e.kind, str(e.path.relative_to(folder))) for e in entries]


def test_a_folder_per_person(tmp_path):
    names = ["a/10.png", "a/2.PNG", "a/._2.png", "a/notes.txt", "a/forgeries/1.png", "top.png"]
    assert listed(tmp_path, [*names, "b/day10/1.png", "b/day9/1.png"]) == [
        ("a", 1, "genuine", "a/2.PNG"),
        ("a", 1, "genuine", "a/10.png"),
        ("a", 1, "forgery", "a/forgeries/1.png"),
        ("b", 1, "genuine", "b/day9/1.png"),
        ("b", 2, "genuine", "b/day10/1.png"),
    ]


def test_a_manifest_from_a_spreadsheet(tmp_path):
    text = "Person;Visit;Kind;Path\r\nann;2;Genuine;x\\1.png\r\nann;1;FORGERY;x/2.png\r\n"
    (tmp_path / "Manifest.CSV").write_text(text)
    expected = [("ann", 2, "genuine", "x/1.png"), ("ann", 1, "forgery", "x/2.png")]
    assert listed(tmp_path, ["x/1.png", "x/2.png"]) == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,1,real,2.png", "line 3: kind is 'real'"),
        ("b,1,genuine,3.png", "line 3: there is no file"),
        ("b,1,genuine,1.png", "line 3: 1.png is listed twice"),
    ],
)
def test_a_wrong_manifest_names_its_line(tmp_path, row, message):
    (tmp_path / "manifest.csv").write_text(f"person,visit,kind,path\na,1,genuine,1.png\n{row}\n")
    with pytest.raises(BadInput, match=message):
        listed(tmp_path, ["1.png", "2.png"])
