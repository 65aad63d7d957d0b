"""The panel's calculator against `predict`, in a real browser. All data are simulated."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from sigproof.errors import InputError
from sigproof.report.calculator import calculator_of
from sigproof.report.panel import PanelReport
from sigproof.report.views import view_of
from sigproof.tasks.lookup import task_of
from sigproof.tasks.shown.lookup import shown_for
from support.browser import asked
from support.studies import result_of, simulated_tables

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=document.title='ran'>"
USE = """
  const set = (field, value) => field && Object.assign(field, { value })
    .dispatchEvent(new Event("input", { bubbles: true }));
  const answers = CASES.map(each => {
    set(page.getElementById("pasted"), each.pasted);
    set(page.getElementById("batch"), each.batch);
    set(page.getElementById("time"), each.time);
    page.querySelectorAll(".covariate").forEach((field, i) => set(field, each.covariates[i]));
    page.getElementById("same").checked = each.same_batch;
    page.querySelector("button").click();
    const cells = [...page.querySelectorAll("#result data")].map(cell => [cell.title, cell.value]);
    return cells.length ? Object.fromEntries(cells) : page.getElementById("result").textContent;
  });
  const root = page.documentElement;
  return { answers, title: page.title, overflow: root.scrollWidth - root.clientWidth };"""
REFUSALS = re.compile(
    "often negative|all small|not whole numbers|are whole numbers|far too large|lie far from|add up to|"
    r"carry \d+% of the score|new batch|far outside the range|Times must lie"
)
SCALES = {
    "logs": lambda logs: logs,
    "counts": lambda logs: (2**logs).round(),
    "linear": lambda logs: (2**logs / 7).round(3),
    "centred": lambda logs: (logs - logs.mean()).round(4),
}


def trained(folder, task, scale, **keys):
    expression, samples, sets = simulated_tables(
        patients=160, genes=120, treated_hazard=1 if task == "benefit" else 4
    )
    expression = SCALES[scale](expression * 0.6 + np.linspace(2, 5, 120)).add_prefix(
        MARKUP * (scale == "logs")
    )
    samples = samples.replace({"male": f"male{MARKUP}"})
    if "competing_value" in keys:
        samples["event"] *= 1 + (samples["age"] > 70)
    if scale == "counts":
        samples["batch"] = samples["site"]
    keys = {"models": ["panel"], "folds": 2, "covariates": ["age", "sex"], "caveat": MARKUP} | keys
    keys |= {"gene_sets": "none"} if task == "benefit" else {}
    result = result_of(folder, task, (expression, samples, sets), **keys)
    view = view_of(result.study, result.cohort, result.out_of_fold, result.evaluation, "panel")
    panel = PanelReport(view, shown_for(task_of(result.study, result.cohort)), result.signatures["panel"])
    (folder / "calculator.html").write_text(calculator_of(panel, "trial", result.verdict.headline))
    return panel.signature, expression[panel.signature.features], samples


def mishaps(values, rng):
    """The patient as measured, and with each thing that may go wrong."""
    logs = values.max() < 25
    yield values
    for count in (1, 2, 4, 9):
        chosen = values.index.isin(rng.choice(values.index, count, replace=False))
        yield from (values.mask(chosen), values.mask(chosen, 0))
    for size in (1, 1.6, 2.2, 6):
        noise = rng.normal(0, size, len(values))
        yield values + noise if logs else (values * 2**noise).round(int(values.iloc[0] % 1 > 0))
    yield from (
        values * 8,
        values + 3.5,
        values.round(),
        values - values.median(),
        values / values.sum() * 1e6,
    )
    yield 2**values if logs else np.log2(values + 1)


def predicted(signature, values, patient, time, same_batch):
    try:
        times = [time] * bool(signature.provenance["longest_time"])
        row = signature.predict(values.to_frame().T, patient.to_frame().T, same_batch, times).iloc[0]
    except InputError as refusal:
        return REFUSALS.search(str(refusal))[0]
    row = row.drop("training_patient").dropna()
    return row.rename(
        lambda name: re.sub(r"^\w+_at_[\d.]+|^response_probability", "expected", name)
    ).to_dict()


def case(pasted, patient, time=20, same_batch=False):
    covariates = ["" if pd.isna(value) else str(value) for value in patient[["age", "sex"]]]
    return {
        "pasted": pasted,
        "batch": patient["site"],
        "time": time,
        "covariates": covariates,
        "same_batch": same_batch,
    }


def answers_to(folder, cases):
    page = asked(
        folder / "calculator.html", USE.replace("CASES", json.dumps(cases).replace("<", "\\u003c")), 375
    )
    assert (page["title"], page["overflow"]) == ("trial: sigproof calculator", 0)
    return page["answers"]


@pytest.mark.parametrize(
    ("task", "scale", "keys", "refusals"),
    [
        ("survival", "counts", {}, {"all small", "not whole numbers", "often negative", "Times must lie"}),
        ("survival", "linear", {"competing_value": 2, "event_value": 1}, {"are whole numbers", "new batch"}),
        ("response", "logs", {"repeats": 1}, {"far too large", "lie far from", "far outside the range"}),
        ("benefit", "centred", {"models": {"panel": {"genes": 104}}}, {"lie far from"}),
        ("benefit", "logs", {"endpoint": "response"}, {"far too large"}),
    ],
)
def test_the_calculator_scores_and_refuses_as_predict_does(tmp_path, task, scale, keys, refusals):
    signature, expression, samples = trained(tmp_path, task, scale, **keys)
    assert not any(sample in (tmp_path / "calculator.html").read_text() for sample in samples.index)
    rng, cases, expected = np.random.default_rng(0), [], []
    for sample in samples.index[:4]:
        for number, values in enumerate(mishaps(expression.loc[sample], rng)):
            patient = samples.loc[sample].copy()
            patient["age"] = rng.choice([patient["age"], np.nan, 400], p=[0.7, 0.2, 0.1])
            patient["sex"] = patient["sex"] if number % 5 else np.nan
            settings = rng.choice([0, 7.5, 30, 60, 500], p=[0.1, 0.2, 0.4, 0.2, 0.1]), bool(number % 3 == 2)
            cases.append(case(values.to_csv(sep="\t"), patient, *settings))
            expected.append(predicted(signature, values, patient, *settings))
    for ours, theirs in zip(answers_to(tmp_path, cases), expected, strict=True):
        if isinstance(theirs, str):
            assert theirs in ours
        else:
            numbers = {key: value if key == "class" else float(value) for key, value in ours.items()}
            assert numbers == pytest.approx(theirs, abs=1e-9)
    refused = [each for each in expected if isinstance(each, str)]
    assert refusals <= set(refused)
    assert any(each.startswith("carry") for each in refused) or len(signature.features) > 100
    assert len(expected) - len(refused) >= 12


def test_values_may_be_pasted_as_people_copy_them(tmp_path):
    _, expression, samples = trained(tmp_path, "response", "centred", repeats=1)
    values, patient = expression.iloc[0], samples.iloc[0]
    clear = [
        values.to_csv(sep="\t"),
        values.to_csv(header=False, lineterminator="\r\n"),
        values.to_csv(sep=" ").upper() + "\nOTHER 1.5",
        values.to_csv(sep=";", decimal=",", float_format="%.4f"),
        values.to_csv(sep=" ", decimal=",", float_format="%.4f"),
        values[::-1].to_frame().T.to_csv(sep="\t"),
        values.to_frame().T.to_csv(index=False, quoting=1),
    ]
    unclear = [
        expression[:2].T.to_csv(sep="\t"),
        values.to_csv(sep="\t") * 2,
        "\n".join(map(str, values)),
        values.astype(object).mask(values == values.max(), "1,234").to_csv(sep="\t"),
        values.astype(object).mask(values == values.max(), "0x10").to_csv(sep="\t"),
    ]
    answers = answers_to(tmp_path, [case(text, patient) for text in clear + unclear])
    assert "raw_score" in answers[0]
    assert answers[: len(clear)] == answers[:1] * len(clear)
    assert all(answer.startswith("Not scored") for answer in answers[len(clear) :])
