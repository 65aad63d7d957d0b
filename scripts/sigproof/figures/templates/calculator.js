// Signature.predict for one patient and a panel. The names follow signature/ and prepare/, which give the reasons.
const { scale, outlook } = panel, unlogged = scale.is.counts || scale.is.linear;
class Refusal extends Error {}
const refuse = message => { throw new Refusal(message); };

const sum = values => values.reduce((total, value) => total + value, 0);
const mean = values => sum(values) / values.length;
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const dot = (values, weights) => sum(values.map((value, i) => value * weights[i]));
const genes = test => panel.features.map((_, i) => i).filter(test);
const short = value => Number(value.toPrecision(3));
function median(values) {
  const sorted = [...values].sort((a, b) => a - b), middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
function interpolated(x, xs, ys) {
  const next = xs.findIndex(each => each > x);
  if (next <= 0) return ys.at(next);
  return ys[next - 1] + (ys[next] - ys[next - 1]) * (x - xs[next - 1]) / (xs[next] - xs[next - 1]);
}
function wholeShare(values) {
  const positive = values.filter(value => value > 0);
  return positive.length ? mean(positive.map(Number.isInteger)) : 1;
}

function falseZeros(values) {
  const rarely = genes(i => scale.zero_shares[i] < 0.1 && !isNaN(values[i])), zeros = rarely.filter(i => values[i] === 0);
  if (scale.is.scores) return [];
  if (scale.is.centred) return zeros.length > Math.max(2, 0.1 * rarely.length) && wholeShare(values) < 0.5 ? zeros : [];
  const read = scale.is.counts ? genes(i => values[i] > 0 && scale.mean[i] > 3) : [];
  const depth = read.length ? Math.min(0, median(read.map(i => Math.log2(values[i] + 1) - scale.mean[i]))) : 0;
  const above = (i, sds) => scale.mean[i] + depth > sds * scale.sd[i];
  const unlikely = i => scale.mean[i] + depth > 3 && above(i, 3);
  if (zeros.filter(unlikely).length > Math.max(1, 0.03 * rarely.filter(unlikely).length)) return zeros.filter(i => above(i, 1));
  return zeros.filter(i => unlikely(i) && above(i, 6) && scale.zero_shares[i] === 0);
}

function isFar(all, given) {
  const log = i => unlogged ? Math.log2(Math.max(all[i], 0) + 1) : all[i];
  const telling = given.filter(i => scale.sd[i] > 0 && (!unlogged || scale.mean[i] > 1));
  const level = scale.levelled ? median(telling.map(i => log(i) - scale.mean[i])) : 0;
  const shifts = telling.map(i => (log(i) - scale.mean[i] - level) / scale.sd[i]);
  if (median(shifts.map(Math.abs)) > Math.max(1, scale.usual_distance) * (given.length >= 10 ? 3 : 8)) return true;
  if (given.length < Math.max(100, 0.8 * scale.features)) return false;
  if (scale.often_negative && given.every(i => all[i] >= 0)) return true;
  const logs = given.map(i => scale.is.centred ? Math.min(log(i), scale.highest) : log(i)), centre = mean(logs);
  const spread = Math.sqrt(mean(logs.map(value => (value - centre) ** 2)));
  return spread < scale.least_spread / 2 || spread > scale.most_spread * 2
    || Math.abs(median(shifts)) > Math.max(1.25, 4 * scale.usual_shift);
}

function scaleProblem(all, given) {
  const values = given.map(i => all[i]), share = test => mean(values.map(test));
  const enough = values.length >= 10, whole = wholeShare(values);
  const millions = sum(values.map(value => unlogged ? value : 2 ** Math.min(value, 100) - 1)) / 1e6;
  if (scale.lowest >= 0 && share(value => value < 0) > 0.1 && (enough || scale.lowest > 1))
    return "are often negative, like z-scores or log ratios";
  if (unlogged) {
    const reached = 2 ** Math.max(...given.map(i => scale.mean[i] - 2 * scale.sd[i]));
    if (Math.max(...values) < Math.min(25, reached / (enough ? 2 : 8)) && whole < 1) return "are all small, like logs";
    if (scale.is.counts && scale.whole && enough && whole < 0.5) return "are not whole numbers, like TPM or normalised counts";
    if (scale.is.counts && !scale.whole && Math.abs(millions - 1) < 0.001) return "add up to a million, like TPM";
    if (scale.is.linear && values.filter(Boolean).length >= 10 && whole === 1 && !(scale.whole || scale.probes))
      return "are whole numbers, like raw counts";
  } else if (share(value => value > Math.max(2 * scale.highest - scale.lowest, 25)) > 0.01
    && !(scale.is.centred && share(value => value < 0) > 0.2 && share(value => value > 25) < 0.1)) {
    return "are far too large, like counts or linear values";
  }
  if (scale.per_million && !scale.levelled && (millions > 1.1 || (values.length === scale.measured && millions < 0.9)))
    return `add up to ${short(millions)} million, where training's add up to one, like TPM`;
  return isFar(all, given) && "lie far from those of the training samples";
}

function prepared(typed, batch, sameBatch) {
  const zeros = falseZeros(typed), values = typed.map((value, i) => zeros.includes(i) ? NaN : value);
  const given = genes(i => !isNaN(values[i])), gaps = genes(i => isNaN(values[i]));
  const problem = given.length && scaleProblem(values, given), filled = sum(gaps.map(i => panel.shares[i]));
  if (problem) refuse(`The values ${problem}. The signature expects ${scale.kind}, from about ${short(scale.lowest)} to ${short(scale.highest)}.`);
  if (filled > panel.most_filled + 1e-9) {
    refuse(`The values lack features that carry ${percent(filled)} of the score, and at most ${percent(panel.most_filled)} is filled in. `
      + `Absent, missing or written as 0: ${gaps.map(i => panel.labels[i]).join(", ")}.`);
  }
  if (!batch) refuse("Choose the batch. For one that training never saw, run sigproof calibrate.");
  const x = values.map((value, i) => (panel.takes_logs ? Math.log2(Math.max(value, 1)) : value) + batch.shift[i]);
  const off = i => x[i] - scale.prepared_mean[i], judged = given.filter(i => scale.prepared_sd[i] > 0);
  for (const i of gaps) x[i] = batch.fill[i] + (panel.ignores_level ? mean(given.map(off)) : 0);
  const level = panel.ignores_level ? median(judged.map(off)) : 0;
  const shift = median(judged.map(i => Math.abs(off(i) - level) / scale.prepared_sd[i]));
  if (!sameBatch && shift > Math.max(1, 20 / judged.length) ** 0.25 * (0.35 + 1.5)) {
    refuse(`The values look like a new batch: their typical feature is ${shift.toFixed(1)} standard deviations from its `
      + "training mean. Run sigproof calibrate on the batch first.");
  }
  return { x, filled };
}

function percentile(raw) {
  const { scores, ranks } = panel.percentiles, low = scores[0], high = scores.at(-1);
  const beyond = (raw - clip(raw, low, high)) / (high - low || 1);
  return interpolated(raw, scores, ranks) + (beyond < 0 ? ranks[0] : 1 - ranks.at(-1)) * beyond / (1 + Math.abs(beyond));
}

function risk(forecast, design, time) {
  const linear = coefs => dot(design.map((value, i) => value - forecast.centre[i]), coefs);
  if (!forecast.grid) return 1 / (1 + Math.exp(-forecast.intercept - linear(forecast.coefs)));
  const steps = (coefs, hazard) => hazard.map((value, i) => Math.exp(clip(linear(coefs), -30, 30)) * (value - (hazard[i - 1] ?? 0)));
  const others = steps(forecast.competing_coefs, forecast.competing_hazard);
  let free = 1, incidence = 0;
  return interpolated(time, forecast.grid, steps(forecast.coefs, forecast.hazard).map((own, i) => {
    const both = own + others[i], leaving = -free * Math.expm1(-both);
    free -= leaving;
    return incidence += both > 0 ? leaving * own / both : 0;
  }));
}

// `covariates` are numbers, or the places of levels; NaN if missing. The keys end predict's column names.
function expected(raw, covariates, time) {
  if (time < 0 || time > panel.longest_time)
    refuse(`Times must lie between 0 and the longest follow-up in training, ${panel.longest_time} ${panel.time_unit ?? ""}.`);
  const coded = outlook.covariates.flatMap(({ name, levels, limits }, i) => {
    const value = covariates[i];
    if (limits && (value < limits[0] || value > limits[1]))
      refuse(`The patient has ${name} far outside the range of training; it must lie between ${limits.map(short).join(" and ")}. Give it in training's unit.`);
    return levels ? levels.slice(1).map((_, level) => isNaN(value) ? NaN : Number(value === level + 1)) : [value];
  }).map((value, i) => isNaN(value) ? outlook.coded_means[i] : value);
  const term = clip(raw, outlook.lowest, outlook.highest) - outlook.mean, { alone, combined, arms } = outlook.forecasts;
  const shown = (forecast, design) => outlook.quantity === "survival" ? 1 - risk(forecast, design, time) : risk(forecast, design, time);
  const found = {}, curve = outlook.curve;
  if (panel.longest_time && isNaN(time)) return found;
  if (alone) found[""] = shown(alone, [term]);
  if (alone && curve) found[""] = Math.exp(-Math.exp(clip(curve.slope * raw, -300, 300)) * interpolated(time, curve.times, curve.hazard));
  if (combined && !covariates.some(isNaN)) found._with_covariates = shown(combined, [term, ...coded]);
  if (arms) {
    [found._control, found._treated] = [0, 1].map(arm => shown(arms, [(arm - 0.5) * term, term, arm, ...coded]));
    found._benefit = (found._treated - found._control) * (outlook.quantity === "incidence" ? -1 : 1);
  }
  return found;
}

// The form.
const element = id => document.getElementById(id), fields = name => [...document.getElementsByClassName(name)];
const percent = share => `${Math.round(100 * share)}%`;
const folded = name => name.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}+]+/gu, ".");
const MISSING = /^(|na|n\/a|nan|null|#n\/a|-|\.)$/i, NUMBER = /^[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;

function number(text, name) {
  if (MISSING.test(text = text.trim())) return NaN;
  if (/^[-+−]?[1-9]\d{0,2},\d{3}$/.test(text)) refuse(`${name}: ${text} could be a fraction or thousands. Use a decimal point, and no thousands separator.`);
  const value = NUMBER.test(text) ? Number(text.replace(",", ".").replace("−", "-")) : NaN;
  return isFinite(value) ? value : refuse(`${name}: “${text}” is not a number.`);
}

function place(name) {
  const alike = genes(i => folded(panel.features[i]) === folded(name));
  return panel.features.includes(name) ? panel.features.indexOf(name) : alike.length === 1 ? alike[0] : -1;
}

function paste() {
  const text = element("pasted").value, separator = ["\t", ";", /[^\d\s],|,[^\d]|^\S+$/m.test(text) && ","].find(each => each && text.includes(each));
  let rows = text.split(/\r?\n/).filter(line => line.trim())
    .map(line => (separator ? line.split(separator) : line.trim().split(/\s+/)).map(cell => cell.trim().replace(/^"(.*)"$/, "$1")));
  const named = cells => cells.filter(cell => place(cell) >= 0).length;
  if (rows.length && named(rows[0]) > named(rows.map(row => row[0]))) {
    const ragged = rows.some(row => row.length !== rows[0].length);
    rows = rows[0].map((_, column) => ragged ? [rows[0][column]] : rows.map(row => row[column]));
  }
  const found = panel.features.map(() => []);
  for (const row of rows) found[place(row[0])]?.push(row.slice(1));
  const clear = found.every(each => each.length <= 1 && each.every(values => values.length === 1));
  fields("gene").forEach((field, i) => field.value = clear && found[i].length ? found[i][0][0] : "");
  element("read").textContent = clear ? `Found ${found.filter(each => each.length).length} of the ${found.length} genes.`
    : "Nothing was read: each gene must occur once, with one value. Paste one patient at a time.";
}

function outputs() {
  const chosen = (field, name) => field.options ? (field.selectedIndex || NaN) - 1 : number(field.value, name);
  const batch = panel.batches[element("batch") ? chosen(element("batch")) : 0];
  const { x, filled } = prepared(fields("gene").map((field, i) => number(field.value, panel.labels[i])), batch, element("same").checked);
  const raw = panel.constant + dot(x, panel.weights), score = percentile(raw), name = panel.classes[Number(raw > panel.cutoff)];
  const time = element("time") ? number(element("time").value, "Time") : NaN;
  const covariates = fields("covariate").map((field, i) => chosen(field, outlook.covariates[i].name));
  const when = panel.time_unit ? `${time} ${panel.time_unit}` : `time ${time}`;
  const chance = { response: "Chance of a response", survival: `Survival at ${when}`, incidence: `Incidence by ${when}` }[outlook.quantity];
  const average = covariates.some(isNaN) ? ", with training's average for missing covariates" : "";
  const labels = {
    "": chance, _with_covariates: `${chance}, with the covariates`, _benefit: `Benefit of the treatment${average}`,
    _control: `${chance}, on ${panel.arms?.[0]}`, _treated: `${chance}, on ${panel.arms?.[1]}`,
  };
  return [
    ["class", "Class", name, name],
    ["score", "Score (a percentile, from 0 to 1)", score, score.toFixed(2)],
    ["raw_score", "Raw score", raw, raw.toFixed(3)],
    ...Object.entries(expected(raw, covariates, time)).map(([ending, value]) =>
      [`expected${ending}`, labels[ending], value, ending === "_benefit" ? `${Math.round(100 * value)} percentage points` : percent(value)]),
    ["filled_in", "Share of the score that was filled in", filled, percent(filled)],
  ];
}

element("patient").onsubmit = event => {
  event.preventDefault();
  try {
    const table = document.createElement("table");
    for (const [name, label, value, text] of outputs()) {
      const row = table.insertRow();
      row.insertCell().textContent = label;
      row.insertCell().append(Object.assign(document.createElement("data"), { title: name, value, textContent: text }));
    }
    element("result").replaceChildren(table);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    element("result").textContent = `Not scored. ${error.message}`;
  }
  element("result").scrollIntoView({ block: "nearest" });
};
// A result never stands beside values that it was not computed from.
element("patient").oninput = event => {
  element("result").replaceChildren();
  if (event.target === element("pasted")) paste();
};
element("patient").onreset = () => ["result", "read"].forEach(id => element(id).replaceChildren());
