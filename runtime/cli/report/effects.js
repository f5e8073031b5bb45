// What each parameter does to the speed, and why points failed.

const MOST_VALUES = 10, OPEN_EFFECTS = 12, MOST_MESSAGES = 3;
// With fewer points than these, in all and for each value, a share of the variance would be mostly chance.
const FEWEST_POINTS = 30, FEWEST_FOR_EACH_VALUE = 5;

const sum = values => values.reduce((total, value) => total + value, 0);
const mean = values => sum(values) / values.length;

function median(values) {
  const sorted = [...values].sort((a, b) => a - b), middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

// The keys of a map, such as "parameters", whose values differ between the points.
function varying(points, map) {
  const names = new Set(points.flatMap(point => Object.keys(point[map])));
  const differs = name => points.some(point => member(point[map], name) !== member(points[0][map], name));
  return [...names].filter(differs).sort((a, b) => (b === "FORM") - (a === "FORM") || compare(a, b));
}

// Omega squared: the part of the variance that lies between the samples, less what chance would put there.
// It is undefined if there are too few points to tell.
function explained(samples) {
  if (samples.flat().length < Math.max(FEWEST_POINTS, FEWEST_FOR_EACH_VALUE * samples.length)) return undefined;
  const squares = values => {
    const centre = mean(values);
    return sum(values.map(value => (value - centre) ** 2));
  };
  const all = samples.flat(), total = squares(all), within = sum(samples.map(squares));
  const noise = within / (all.length - samples.length);
  return Math.max((total - within - (samples.length - 1) * noise) / (total + noise), 0) || 0;
}

// The statistics of one value of a parameter. The fastest points are listed even if they were not sampled, so they
// would bias everything but the best speed; the rest uses only sampled points.
function level(group, value, points) {
  const shares = some => some.filter(point => point.cost !== undefined).map(point => share(group, point.cost));
  const sampled = points.filter(point => point.sampled);
  return {
    value, best: Math.max(0, ...shares(points)), shares: shares(sampled), count: sampled.length,
    failed: sampled.filter(point => point.status !== "ok").length,
  };
}

function effectOf(group, name) {
  const byValue = groupBy(group.points, point => member(point.parameters, name));
  byValue.delete(undefined);
  const levels = [...byValue].map(([value, points]) => level(group, value, points));
  return { name, levels, weight: explained(levels.map(each => each.shares).filter(shares => shares.length > 0)) };
}

function levelRow({ value, best, shares, count, failed }, chosen) {
  const typical = shares.length > 0 ? median(shares) : 0;
  const title = `Best ${percent(best)}, median ${percent(typical)}; ${counted(count, "point")}`;
  return [
    html("span", { class: value === chosen && "chosen" }, valueText(value)),
    fill(bar([best, typical]), { title }, []),
    html("small", { class: "number" }, whole(count)),
    html("small", { class: "number bad" }, failed > 0 && `${whole(failed)} failed`),
  ];
}

function effectPanel({ name, levels, weight }, winner) {
  const shown = [...levels].sort((a, b) => b.best - a.best).slice(0, MOST_VALUES);
  shown.sort((a, b) => compare(a.value, b.value));
  return html("div", { class: "effect" },
    html("h4", {}, html("span", {}, name), weight !== undefined && html("small", {}, `explains ${percent(weight)}`)),
    html("div", { class: "bars" }, shown.map(each => levelRow(each, member(winner.parameters, name)))),
    shown.length < levels.length && html("small", {}, `The best ${shown.length} of ${whole(levels.length)} values`));
}

// The effects of the parameters that vary, the largest first.
function effectsOf(group) {
  const effects = varying(group.points, "parameters").map(name => effectOf(group, name));
  return effects.sort((a, b) => (b.weight ?? -1) - (a.weight ?? -1));
}

function effectsCard(effects, winner) {
  const panels = effects.filter(effect => effect.levels.length > 1).map(effect => effectPanel(effect, winner));
  const wordy = effects.some(effect => effect.levels.some(each => String(each.value).length > 14));
  const grid = some => html("div", { class: "effects", style: `--width: ${wordy ? 340 : 255}px` }, some);
  const rest = panels.splice(OPEN_EFFECTS);
  const note = "For each value: its median speed (dark), its best (pale) and its points. The best point’s values are "
    + "orange. " + (effects.some(effect => effect.weight !== undefined)
      ? "“Explains” is the share of the variance in speed, where there are enough points to tell."
      : "There are too few points to tell how much each parameter matters.");
  return panels.length > 0 && card("effects", "wide", "Each parameter’s effect", note, grid(panels),
    rest.length > 0 && html("details", {}, html("summary", {}, counted(rest.length, "more parameter")), grid(rest)));
}

const CAUSES = new Map(Object.entries({
  unfit: "Needs something that the device or the problem lacks", unbuilt: "Did not compile", failed: "Gave an error",
  wrong: "Gave a wrong result", overrun: "Wrote outside its output", crashed: "Crashed", timeout: "Took too long",
}));

function commonMessages(group, status) {
  const told = group.points.filter(point => point.status === status && point.message);
  const kinds = [...groupBy(told, point => point.message.replace(/\d+/g, "")).values()];
  return kinds.sort((a, b) => b.length - a.length).slice(0, MOST_MESSAGES).map(points => points[0].message);
}

function failuresCard(group) {
  const rows = group.causes.map(({ status, count }) => [
    html("span", {}, html("b", {}, status)), bar([count / group.failed], "bad"), html("span", {}, whole(count)),
    html("small", {}, percent(count / group.count)),
    html("span", { class: "message" }, CAUSES.get(status),
      commonMessages(group, status).map(message => html("div", {}, html("code", {}, message)))),
  ]);
  const note = group.failed ? `${whole(group.failed)} of ${counted(group.count, "point")} failed.` : "No point failed.";
  return card("failures", "wide", "Failures by cause", note, html("div", { class: "bars" }, rows));
}
