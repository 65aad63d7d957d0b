import json
import subprocess
import sys
import zipfile
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof import InputError, load_signature, read_expression
from sigproof.models.registry import MODELS
from sigproof.prepare.block import Step
from sigproof.signature.file import save_signature
from sigproof.signature.format import FORMAT, MIGRATIONS, PARTS, Change, stored_class, stored_name
from support.frozen import FROZEN
from support.workflow import read_tsv

X = read_expression(FROZEN / "format1/simulated-expression.tsv")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("signature") / "dlda.zip"
    save_signature(load_signature(FROZEN / "format1/dlda.zip"), path)
    return path


def rewritten(path, copy, member, *replacements):
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            for old, new in replacements if name == member else ():
                assert old.encode() in content
                content = content.replace(old.encode(), new.encode())
            target.writestr(name, content)
    return copy


def test_every_model_has_a_stored_file_of_the_current_format():
    assert {path.stem for path in (FROZEN / f"format{FORMAT}").glob("*.zip")} == set(MODELS)


@pytest.mark.parametrize(
    "path", sorted(FROZEN.glob("*/*.zip")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_stored_signatures_still_give_their_scores_and_can_be_saved_again(path, tmp_path):
    """These files stand for those that users hold. Never rewrite one: migrate on loading."""
    expression = read_expression(path.with_name("simulated-expression.tsv"))
    samples = read_tsv(path.with_name("simulated-samples.tsv"), index_col=0)
    expected = read_tsv(path.with_suffix(".tsv"), index_col=0)[["score", "class", "raw_score"]]
    save_signature(load_signature(path), tmp_path / "again.zip")
    for file in (path, tmp_path / "again.zip"):
        found = load_signature(file).predict(expression, samples)
        pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=1e-6)


def test_renaming_a_class_or_an_attribute_takes_one_migration(saved, tmp_path, monkeypatch):
    names = ('"LinearClassifier"', '"Former"'), ('"weights_"', '"w_"'), ('"midpoint_"', '"centre_"')
    former = rewritten(saved, tmp_path / "former.zip", "content.json", *names)
    change = Change(
        "LinearClassifier", {"w_": "weights_"}, ("centre_",), {"midpoint_": lambda old: old["centre_"]}
    )
    monkeypatch.setitem(MIGRATIONS, FORMAT + 1, {"Former": change})
    migrated, original = load_signature(former), load_signature(saved)
    assert vars(migrated.estimator).keys() == vars(original.estimator).keys()
    pd.testing.assert_frame_equal(migrated.predict(X), original.predict(X))


def test_every_stored_name_leads_to_its_class_and_back():
    for name in [*PARTS, *(model.estimator for model in MODELS.values())]:
        assert stored_name(stored_class(name)) == name


def test_a_file_that_could_not_be_opened_is_never_written(saved, tmp_path):
    with pytest.raises(TypeError, match=r"cannot hold a Step\. Add it to PARTS"):
        save_signature(replace(load_signature(saved), estimator=Step()), tmp_path / "unlisted.zip")
    assert not list(tmp_path.iterdir())


def test_opening_imports_no_other_model(saved):
    code = f"import sys, sigproof; sigproof.load_signature({str(saved)!r}); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sigproof.models.simple_classifiers" in imported
    assert not {"sigproof.models.forest", "sigproof.models.gesture"} & set(imported)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_refused_or_harmless(saved, place, cut):
    content, damaged = bytearray(saved.read_bytes()), saved.with_name("damaged.zip")
    content[int(place * len(content))] ^= 0x55
    damaged.write_bytes(content[: int(place * len(content))] if cut else content)
    try:
        signature = load_signature(damaged)
    except InputError as error:
        assert "damaged.zip is damaged" in str(error)
    else:  # the change hit a field of the zip that nothing reads
        pd.testing.assert_frame_equal(signature.predict(X), load_signature(saved).predict(X))


@pytest.mark.parametrize(
    ("member", "old", "new", "message"),
    [
        ("signature.json", f'"format": {FORMAT}', f'"format": {FORMAT + 1}', "newer sigproof"),
        ("content.json", '"LinearClassifier"', '"Path"', "not a signature"),
    ],
)
def test_newer_formats_and_foreign_classes_are_refused(saved, tmp_path, member, old, new, message):
    with zipfile.ZipFile(saved) as archive:
        assert json.loads(archive.read("signature.json"))["caveat"] == "Simulated data."
    with pytest.raises(InputError, match=message):
        load_signature(rewritten(saved, tmp_path / "other.zip", member, (old, new)))
