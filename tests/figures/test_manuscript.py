"""What a report says. All data are simulated."""

import html
import re
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from lifelines import AalenJohansenFitter

from sigproof.data.cells import counted
from sigproof.errors import some
from sigproof.figures.lines import Axis, line_panels
from sigproof.report.anonymous import without_ids
from sigproof.report.page import report_of
from sigproof.tasks import metrics
from sigproof.tasks.lookup import task_of
from sigproof.tasks.shown import words
from sigproof.tasks.shown.endpoints import median_follow_up
from sigproof.tasks.shown.lookup import shown_for
from support.forecasts import patients
from support.studies import files_of, metric, result_of, simulated_tables


def report_for(result):
    return report_of(
        "trial", result.study, result.cohort, result.out_of_fold, result.evaluation, result.signatures
    )


def text_of(report):
    page = re.sub(r"<style>.*?</style>|<[^>]*>", " ", report.page, flags=re.DOTALL)
    return " ".join(html.unescape(page).split())


def table_of(report, name):
    return pd.read_csv(BytesIO(report.files[name]), sep="\t")


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """Samples without an outcome or an age, two of one patient, a mix-up, and an external cohort on another scale."""
    folder = tmp_path_factory.mktemp("untidy")
    expression, samples, sets = simulated_tables(treated_hazard=4)
    samples["patient"] = samples.index
    samples.iloc[1], expression.iloc[3] = samples.iloc[0], expression.iloc[2]
    samples.loc[samples.index[4:7], "time"] = samples.loc[samples.index[7:9], "age"] = np.nan
    other, theirs, _ = simulated_tables(seed=1, patients=90, treated_hazard=4)
    renamed = [table.rename(lambda name: f"other {name}") for table in (other + 30, theirs)]
    external = files_of(folder / "other", (*renamed, sets))
    keys = {
        "models": {},
        "covariates": ["age", "sex"],
        "horizon": [12.5, 36.5],
        "time_unit": "months",
        "folds": 3,
    }
    result = result_of(
        folder, "survival", (expression, samples, sets), external=external, caveat="\x01", **keys
    )
    return result, report_for(result)


def test_no_page_word_file_or_figure_names_a_sample(untidy):
    result, report = untidy
    word = ZipFile(BytesIO(report.files["report.docx"])).read("word/document.xml")
    shared = {
        name: each for name, each in report.files.items() if not name.startswith(("tables/", "verdict"))
    }
    assert "calculator.html" in shared
    assert [
        name for name, each in (shared | {"word": word}).items() if re.search(rb"simulated\d", each)
    ] == []
    assert "simulated5" in report.files["tables/notes.tsv"].decode()
    assert "simulated3" in result.verdict.doubts[0]
    assert "mix-up: 1 pair, named in tables/checks.tsv." in text_of(report)


def test_the_flow_and_the_characteristics_account_for_every_sample(untidy):
    flow, table = (table_of(untidy[1], name) for name in ("figures/flow.tsv", "tables/characteristics.tsv"))
    assert list(flow["samples"]) == [150, 3, 1, 146, 90, 90]
    rows = table.set_index("characteristic")
    assert list(rows.loc["Patients"]) == ["146", "90"]
    assert list(rows.loc["age: missing, n (%)"]) == ["2 (1%)", "0 (0%)"]


def test_the_figures_agree_with_the_metrics(untidy):
    result, report = untidy
    areas = table_of(report, "figures/roc.tsv").groupby(["panel", "model"], sort=False)["true_positive_rate"]
    areas = areas.agg(lambda rates: rates[1:-1].mean())
    curves = (
        table_of(report, "figures/kaplan_meier.tsv").query("time <= 36.5").groupby(["panel", "group"]).last()
    )
    for title, group in (("Cross-validation", "all"), ("External cohort", "external")):
        for time, name in ((12.5, "time_auc_at_12.5"), (36.5, "time_auc")):
            expected = metric(result, name, group, "panel")["estimate"]
            assert areas[f"{title} at {time} months", "20-gene panel"] == pytest.approx(expected)
        low, spared = curves.loc[f"{title}: 20-gene panel", "Low risk"], metric(result, "npv", group, "panel")
        assert low["survival"] == pytest.approx(spared["estimate"])
        assert (low["lower"], low["upper"]) == pytest.approx((spared["lower"], spared["upper"]), abs=0.03)
    sizes = table_of(report, "figures/panel_sizes.tsv").set_index("genes")["c_index"]
    assert sizes[20] == pytest.approx(metric(result, "c_index", model="panel")["estimate"])


def test_the_methods_say_what_ran_and_every_pointer_leads_somewhere(untidy):
    text = text_of(untidy[1])
    for said in ("3-fold", "were averaged", "was calibrated to training's", "not tested by permutation"):
        assert said in text
    assert "Besag" not in text
    assert "Harrell FE" in text
    captions = re.findall(r"<summary>((?:Figure|Table) S?\d+)\.", untidy[1].page)
    assert set(re.findall(r"(?:Figure|Table) S?\d+", text)) == set(captions)
    assert len(set(captions)) == len(captions)


@pytest.mark.slow
def test_a_report_has_the_same_bytes_each_time(untidy):
    assert report_for(untidy[0]).files == untidy[1].files


@pytest.mark.slow
def test_benefit_with_a_response_in_several_cohorts(tmp_path):
    cohorts = {}
    for seed, name in enumerate("AB"):
        expression, samples, sets = simulated_tables(seed, 200)
        samples["response"] &= samples["arm"] == "treated"
        samples["response"] |= np.random.default_rng(seed + 9).random(200) < 0.25
        cohorts[name] = files_of(tmp_path / name, (expression, samples, sets), randomised=True)
    keys = {"expression": None, "samples": None, "models": {}, "gene_sets": "none", "endpoint": "response"}
    result = result_of(tmp_path, "benefit", cohorts=cohorts, **keys)
    report = report_for(result)
    assert not re.search("(?i)hazard|survival|kaplan", text_of(report))
    rates = table_of(report, "figures/response_rates.tsv").query(
        "arm == 'treated' and `class` == 'Benefit class'"
    )
    assert rates["rate"].iloc[0] == pytest.approx(metric(result, "rate_treated", "benefit")["estimate"])
    forest = table_of(report, "figures/cohorts.tsv").query("model == 'interaction'")
    pooled = (
        result.tables["heterogeneity"]
        .set_index(["model", "metric"])
        .loc["interaction", forest["metric"].iloc[0]]
    )
    assert list(forest["cohort"][:2]) == ["A", "B"]
    assert forest["estimate"].iloc[2] == pytest.approx(pooled["estimate"])
    assert f"I² = {pooled['i2']:.0%}" in forest["heading"].iloc[0]


@pytest.mark.slow
def test_competing_events_give_incidences_and_cause_specific_hazards(tmp_path):
    expression, samples, sets = simulated_tables()
    samples["event"] *= 1 + (samples["age"] > 65)
    keys = {"models": ["interaction"], "gene_sets": "none", "event_value": 1, "competing_value": 2}
    result = result_of(tmp_path, "benefit", (expression, samples, sets), **keys)
    report = report_for(result)
    assert not re.search("(?i)(?<!cause-specific )hazard ratio(?!s and the shares)", text_of(report))
    curve = table_of(report, "figures/kaplan_meier_arms.tsv").query("group == 'treated'")
    reached = curve["incidence"][curve["time"] <= result.evaluation.horizon].iloc[-1]
    assert reached == pytest.approx(metric(result, "rate_treated")["estimate"])


@pytest.mark.slow
def test_a_prognosis_with_competing_events_from_files_to_page(tmp_path):
    expression, samples, sets = simulated_tables(patients=240, treated_hazard=4)
    samples["event"] *= 1 + (samples["age"] > 65)
    keys = {"models": {}, "event_value": 1, "competing_value": 2, "horizon": 24.5, "time_unit": "months"}
    result = result_of(tmp_path, "survival", (expression, samples, sets), **keys)
    report = report_for(result)
    text = text_of(report)
    assert not re.search("(?i)(?<!cause-specific )hazard ratio(?! of 0.7)|Kaplan–Meier curves", text)
    assert f"{(samples['event'] == 2).sum()} competing events" in text
    assert "Aalen OO" in text

    def incidence(group):
        fit = AalenJohansenFitter(calculate_variance=False, jitter_level=1e-7, seed=0)
        return fit.fit(group["time"], group["event"], 1).cumulative_density_.loc[:24.5].iloc[-1, 0]

    high = samples.loc[result.predictions.query("model == 'panel' and `class` == 'high risk'")["sample"]]
    curve = table_of(report, "figures/kaplan_meier.tsv").query("group == 'High risk' and time <= 24.5")
    assert curve["incidence"].iloc[-1] == pytest.approx(incidence(high), abs=0.002)
    assert metric(result, "ppv", model="panel")["estimate"] == pytest.approx(curve["incidence"].iloc[-1])
    assert metric(result, "observed_risk")["estimate"] == pytest.approx(incidence(samples), abs=0.002)
    predicted = result.signatures["panel"].predict(expression, times=[24.5])["incidence_at_24.5"]
    assert predicted.mean() == pytest.approx(incidence(samples), abs=0.04)


@pytest.mark.slow
def test_a_panel_is_never_drawn_with_more_genes_than_it_could_have(tmp_path):
    genes = [f"gene{number}" for number in range(1, 13)]
    result = result_of(tmp_path, "response", models={}, genes=genes, repeats=1)
    sizes = result.tables["panel_sizes"].set_index("genes")["auc"]
    assert list(sizes.index) == [2, 3, 5, 10, 12]
    assert sizes[12] == pytest.approx(metric(result, "auc", model="panel")["estimate"])


def test_the_table_of_expected_risks_is_what_predict_gives(untidy):
    result, report = untidy
    table = report.page.partition("for some scores of the panel</summary>")[2].partition("</table>")[0]
    cells = re.findall(r"<td>([^<%]*)", table.replace("−", "-"))
    _, scores, risks = np.array(cells, float).reshape(5, 3).T
    signature = result.signatures["panel"]
    predicted = signature.predict(result.cohort.expression, times=[36.5]).sort_values("raw_score")
    expected = np.interp(scores[1:-1], predicted["raw_score"], 1 - predicted["survival_at_36.5"])
    assert risks[1:-1] == pytest.approx(100 * expected, abs=0.7)


def with_tests(result, p_values):
    """The result with made-up tests: (model, metric) → p by itself, and allowing for the other models."""

    def tested(row):
        p = p_values.get((row.model, row.measure.key))
        own = p and row.group.label == "all" and not row.external
        return replace(row, test=metrics.Test("plain", 1, np.zeros(20), *p)) if own else row

    evaluation = replace(result.evaluation, metrics=metrics.Metrics(map(tested, result.evaluation.metrics)))
    return replace(result, evaluation=evaluation)


def test_a_p_value_that_differs_from_that_of_the_metrics_is_given_beside_it(untidy):
    result = with_tests(untidy[0], {("panel", "c_index"): (0.01, 0.3)})
    (row,) = (row for row in result.evaluation.metrics.where(external=False) if row.test)
    assert metric(result, "c_index", model="panel")["p"] == 0.01
    assert shown_for(task_of(result.study, result.cohort)).p(row) == "one-sided p = 0.3, by itself p = 0.01"


@pytest.mark.parametrize(("p", "claimed"), [(0.01, True), (0.3, False)])
def test_a_gain_over_the_covariates_is_claimed_only_for_a_model_that_predicts(untidy, p, claimed):
    tests = {("profile", "c_index"): (p, p), ("profile", "c_index_gain"): (0.02, 0.02)}
    answer = " ".join(with_tests(untidy[0], tests).verdict.sentences)
    assert ("carries information beyond" in answer) == claimed
    assert "In the external cohort, the C-index gained over the covariates is" in answer


@pytest.mark.slow
def test_known_signatures_alone_are_not_said_to_be_trained(tmp_path):
    known = {"markers": {"gene1": 1, "gene2": 1}, "noise": ["gene100", "gene101"]}
    keys = {"models": "none", "known": known, "covariates": ["age"], "permutations": 19}
    result = result_of(tmp_path, "response", simulated_tables(genes=150), **keys)
    report = report_for(result)
    assert "calculator.html" not in report.files
    assert not re.search("-fold cross|never saw|training scores", text_of(report))
    assert "Score, per SD" in text_of(report)
    forest = table_of(report, "figures/known_signatures.tsv").set_index("model")["estimate"]
    assert forest.to_dict() == pytest.approx(
        {name: metric(result, "auc", model=name)["estimate"] for name in known}
    )
    assert table_of(report, "figures/roc.tsv")["true_positive_rate"][1:-1].mean() == pytest.approx(
        forest["markers"]
    )
    assert len(table_of(report, "figures/random_genes.tsv")) == 2 * 1000


@pytest.mark.parametrize("count", [3, 6])
def test_a_panels_title_keeps_its_cohorts_name(count):
    titles = [f"External cohort GSE9106{number}: interaction model" for number in range(count)]
    plot = line_panels(
        pd.DataFrame({"panel": titles, "model": "a", "x": 0, "y": 0}), Axis("x", ""), Axis("y", "")
    )
    assert [" ".join(axes.get_title("left").split()) for axes in plot.figure.axes] == titles


def test_median_follow_up_is_that_of_prodlim():
    table = patients()  # reference.R gives 33 and 43
    assert median_follow_up(table.assign(event=table["cause"] == 1)) == 33
    assert median_follow_up(table.assign(event=table["cause"] == 1, competing=table["cause"] == 2)) == 43


@pytest.mark.parametrize("ids", [["P1", "P2"], ["it's (1)", 'a "b": 2', "c', 'd", "7", "e\\", "f", "g"]])
def test_ids_become_counts_however_they_are_spelled(ids):
    (note,) = counted("Samples left out, as their her2 is not '0'", ids)
    assert without_ids(note) == f"Samples left out, as their her2 is not '0': {len(ids)}."
    note = f"It was calibrated on {some(ids, 2)} (The samples {some(ids, 3)} look new. The values of {some(ids)} too)."
    many = f"{len(ids)} samples"
    assert (
        without_ids(note) == f"It was calibrated on {many} (The {many} look new. The values of {many} too)."
    )
    finding = without_ids(f"Near-identical samples were kept together: {some(ids)}.")
    assert (
        finding == f"Near-identical samples were kept together: {len(ids)} pairs, named in tables/checks.tsv."
    )


def test_numbers_and_times_read_well():
    assert list(map(words.ratio, (0.0041, 0.5, 188.2))) == ["0.004", "0.50", "188"]
    assert words.decimal(-0.001) == "0.00"
    moments = [words.moment(*each) for each in ((1826, "days"), (1.0, "years"), (30, "days"), (5, None))]
    assert moments == ["1,826 days (5 years)", "1 year", "30 days", "time 5"]


def test_age_and_sex_are_described_without_being_covariates_and_cannot_stop_a_study(tmp_path):
    expression, samples, sets = simulated_tables(patients=60)
    other, theirs, _ = (
        each if isinstance(each, dict) else each.rename("other {}".format) for each in simulated_tables(1, 60)
    )
    theirs = theirs.rename(columns={"sex": "Gender"}).assign(age=["old", *theirs["age"][1:]])
    external = files_of(tmp_path / "other", (other, theirs, sets))
    result = result_of(
        tmp_path, "survival", (expression, samples, sets), models=["profile"], external=external
    )
    rows = table_of(report_for(result), "tables/characteristics.tsv").set_index("characteristic")
    assert rows.loc["age, median (quartiles)"].iloc[0].startswith(f"{samples['age'].median():g}")
    assert list(rows.loc["age: missing, n (%)"]) == ["0 (0%)", "60 (100%)"]
    counts = [int(cell.split()[0]) for cell in rows.loc["sex: male, n (%)"]]
    assert counts == [(samples["sex"] == "male").sum(), (theirs["Gender"] == "male").sum()]
