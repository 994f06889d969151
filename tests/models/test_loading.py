import io

import pandas as pd
import pytest
from typer.testing import CliRunner

import slang_lab as sl
from slang_lab.cli import app
from slang_lab.models._common.loading import EVENT_KINDS, load_model

NOTES = sl.spans.table(["a.wav", "b.wav"] * 3, [1, 4, 7] * 2, [2, 5, 8] * 2, ["x", "y"] * 3)


@pytest.mark.parametrize("kind", ["Mixture", "Transcriber"])
def test_the_command_predicts_with_every_kind_of_model(kind, learned, card, tmp_path):
    model = getattr(sl, kind)().fit(learned, NOTES, complete=True)
    model.save(tmp_path / "m")
    done = CliRunner().invoke(app, ["predict", str(tmp_path / "m"), str(card / "a.wav")])
    printed, expected = pd.read_csv(io.StringIO(done.stdout)), model.predict(card / "a.wav")
    assert len(expected)
    assert printed.label.tolist() == expected.label.tolist()


def test_a_model_of_the_wrong_kind_is_named(learned, tmp_path):
    sl.Classifier().fit(learned, NOTES).save(tmp_path / "m")
    with pytest.raises(sl.SlangError, match="holds a classifier, not a detector or a mixture"):
        load_model(tmp_path / "m", EVENT_KINDS)
