// The page: an overview of the groups, and the details of the chosen group. A group is one problem on one device.

const report = JSON.parse(document.getElementById("data").textContent);

// A map that came from someone else's store may hold nested values. Those are left out.
function plainMap(text) {
  return Object.fromEntries(Object.entries(JSON.parse(text)).filter(([, value]) => typeof value !== "object"));
}

for (const point of report.groups.flatMap(group => group.points)) {
  point.parameters = plainMap(point.parameters);
  point.figures = plainMap(point.figures);
}

const BASES = {
  race: { before: "Before", after: "After", note: "raced in turn" },
  first: { before: "First point", after: "Best point", note: "over the first point" },
  median: { before: "Median point", after: "Best point", note: "over the median" },
};

function gainOf({ gain: { before, after } }) {
  if (after === undefined) return undefined;
  return before === after ? 1 : before / after;
}

// The objective's name, unless a time's unit makes that plain.
const objectiveNote = group => group.objectives[0] !== "time_ms" && group.objectives[0];

function overviewTable() {
  const speed = (cost, group) => joined([speedText(group, cost), objectiveNote(group)], " ");
  const gain = (ratio, { gain: { basis } }) =>
    [factor(ratio), basis !== "race" && html("small", {}, ` ${BASES[basis].note}`)];
  const columns = [
    { name: "kernel", kind: "wrapped", value: group => group.kernel || "unnamed", show: link },
    { name: "precision", value: group => group.precision },
    { name: "problem", kind: "wrapped", value: group => joined([group.sizes, group.modes], ","), show: spaced },
    { name: "device", kind: "wrapped", value: deviceName },
    { name: "points", value: group => group.count, show: whole },
    { name: "before", value: group => group.gain.before, show: speed },
    { name: "after", value: group => group.gain.after, show: speed },
    { name: "gain", kind: "text", value: gainOf, show: gain },
    { name: "source", kind: "wrapped", value: sourceOf },
  ];
  const hint = "Filter, such as: xgemm precision=single gain>1.1";
  return new Table({ columns, rows: [...report.groups].reverse(), pageSize: 10, current: chosenGroup(), hint });
}

function titleOf(group) {
  return html("div", {},
    html("h2", {}, group.kernel || "unnamed", " ", html("span", {}, joined([group.precision, spaced(group.sizes)]))),
    html("p", { class: "where" }, joined([deviceName(group), spaced(group.modes), sourceOf(group)])));
}

function tilesOf(group) {
  const tile = (name, value, note, kind = "") =>
    html("div", { class: `tile ${kind}` }, html("small", {}, name), html("b", {}, value), html("small", {}, note));
  const { basis, before, after } = group.gain;
  const speed = (name, cost) =>
    tile(name, speedText(group, cost), group.rate ? costText(group, cost) : objectiveNote(group));
  return html("div", { class: "tiles" },
    after !== undefined && [
      speed(BASES[basis].before, before), speed(BASES[basis].after, after),
      tile("Gain", factor(gainOf(group)), BASES[basis].note, "lead"),
    ],
    tile("Points", whole(group.count), group.failed ? `${whole(group.failed)} failed` : "none failed"));
}

function winnerCard(group) {
  const parameters = group.winner ? plainMap(group.winner) : bestPoint(group)?.parameters;
  const entries = Object.entries(parameters ?? {}).sort(([a], [b]) => (b === "FORM") - (a === "FORM") || compare(a, b));
  return entries.length > 0 && card("winner", "wide", group.winner ? "The winner" : "The best point", false,
    facts(entries.map(([name, value]) => [name, valueText(value)])));
}

function samplingNotice(group) {
  const sampled = group.points.filter(point => point.sampled).length;
  return group.points.length < group.count && html("p", { class: "notice" },
    `This page holds ${whole(group.points.length)} of these ${whole(group.count)} points: an even sample of `
    + `${whole(sampled)}, the best, and a failure of each kind. The table, the dots and the parameters’ effects come `
    + "from those. All else rests on every point.");
}

function experimentsCard(group) {
  const columns = [
    { name: "experiment", value: each => each.id, show: id => html("code", {}, id) },
    ...["date", "origin", "strategy", "seed"].map(name => ({ name, value: each => each[name] })),
    { name: "tags", value: each => each.tags.join(", ") },
    { name: "points", value: each => each.count, show: whole },
    { name: "best", value: each => each.steps.at(-1)?.[1], show: cost => speedText(group, cost) },
  ];
  const platform = Object.entries({ driver: group.driver, ...group.platform }).filter(([, value]) => value !== "");
  return card("experiments", "wide", "Experiments", group.experiments.length > 1 && "Their points are pooled above.",
    new Table({ columns, rows: group.experiments, pageSize: 10 }).element, facts(platform));
}

function groupView(group) {
  const effects = effectsOf(group), names = effects.map(effect => effect.name), winner = bestPoint(group);
  return [
    titleOf(group), tilesOf(group), winnerCard(group), samplingNotice(group),
    group.ranked > 1 && [progressChart(group), spreadChart(group, report.near), effectsCard(effects, winner)],
    frontCards(group), devicesCard(report, group), failuresCard(group),
    pointsCard(group, names), experimentsCard(group),
  ];
}

// The group to show: the one that has the experiment whose id is in the address. The default is the newest group that
// was searched. That may not be the newest of all, since a tuning ends by trying its winner in the other modes.
function chosenGroup() {
  const named = group => group.experiments.some(each => `#${each.id}` === location.hash);
  const searched = group => group.experiments.at(-1).strategy !== "sibling";
  return report.groups.find(named) ?? report.groups.findLast(searched) ?? report.groups.at(-1);
}

function scopeText() {
  return joined([
    `${counted(report.experiments, "experiment")}, ${counted(report.points, "point")}`,
    report.left_out > 0 && `${counted(report.left_out, "older experiment")} left out`,
    report.filters && `only ${report.filters}`, `Hone ${report.version}`,
  ]);
}

function start() {
  const article = document.getElementById("group"), overview = report.groups.length > 1 && overviewTable();
  const show = () => {
    const group = chosenGroup();
    document.title = joined([group.kernel, deviceName(group), "Hone report"]);
    article.replaceChildren();
    fill(article, {}, groupView(group));
    if (overview) overview.mark(group);
  };
  document.getElementById("scope").append(scopeText());
  if (overview) {
    const note = "A line for each problem and device. Choose one to see it below.";
    document.getElementById("overview").append(card("problems", "wide", "Before and after", note, overview.element));
  }
  addEventListener("hashchange", () => {
    show();
    article.scrollIntoView({ block: "start" });
  });
  show();
}

start();
