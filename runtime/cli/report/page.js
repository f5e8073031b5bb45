// The page: an overview of the groups, each one problem on one device, and all about the one that is chosen.

const report = JSON.parse(document.getElementById("data").textContent);

// A map from another's store may be nested, so only its plain members count.
const plainMap = text => Object.fromEntries(Object.entries(JSON.parse(text)).filter(([, value]) => typeof value !== "object"));
for (const point of report.groups.flatMap(group => group.points)) {
  point.parameters = plainMap(point.parameters);
  point.figures = plainMap(point.figures);
}

const BASES = {
  race: { before: "Before", after: "After", note: "raced in turn" },
  first: { before: "First point", after: "Best point", note: "over the first point" },
  median: { before: "Median point", after: "Best point", note: "over the median" },
};

const MOST_FIGURES = 8;

const byCost = points => sortedBy(points, { value: point => point.cost }, 1);
const bestPoint = group => group.points.find(point => point.cost !== undefined && point.cost === group.best);
const gainOf = ({ gain }) => gain.after === undefined ? undefined : gain.before === gain.after ? 1 : gain.before / gain.after;
const link = (group, text) => html("a", { href: `#${group.experiments[0].id}` }, text);
const sourceOf = group => joined([group.tool !== "Hone" && group.tool, group.experiments.at(-1).date.slice(0, 10)]);

function overviewTable() {
  const speed = (cost, group) => joined([speedText(group, cost), group.objectives[0] !== "time_ms" && group.objectives[0]], " ");
  const gain = (ratio, group) => [factor(ratio), group.gain.basis !== "race" && html("small", {}, ` ${BASES[group.gain.basis].note}`)];
  const columns = [
    { name: "kernel", kind: "wrapped", value: group => group.kernel || "unnamed", show: (name, group) => link(group, name) },
    { name: "precision", value: group => group.precision },
    { name: "problem", kind: "wrapped", value: group => joined([group.sizes, group.modes], ","), show: spaced },
    { name: "device", kind: "wrapped", value: deviceName },
    { name: "points", value: group => group.count, show: whole },
    { name: "before", value: group => group.gain.before, show: speed },
    { name: "after", value: group => group.gain.after, show: speed },
    { name: "gain", kind: "text", value: gainOf, show: gain },
    { name: "source", kind: "wrapped", value: sourceOf },
  ];
  return new Table({ columns, rows: [...report.groups].reverse(), pageSize: 10, current: chosenGroup(),
    hint: "Filter, such as: xgemm precision=single gain>1.1" });
}

function titleOf(group) {
  return html("div", {},
    html("h2", {}, group.kernel || "unnamed", " ", html("span", {}, joined([group.precision, spaced(group.sizes)]))),
    html("p", { class: "where" }, joined([deviceName(group), spaced(group.modes), sourceOf(group)])));
}

function tilesOf(group) {
  const tile = (name, value, note, kind = "") =>
    html("div", { class: `tile ${kind}` }, html("small", {}, name), html("b", {}, value), html("small", {}, note));
  const [objective] = group.objectives, { basis, before, after } = group.gain;
  const speed = (name, cost) => tile(name, speedText(group, cost), group.rate ? costText(group, cost) : objective === "time_ms" ? "" : objective);
  return html("div", { class: "tiles" },
    after !== undefined && [
      speed(BASES[basis].before, before), speed(BASES[basis].after, after),
      tile("Gain", factor(gainOf(group)), BASES[basis].note, "lead"),
    ],
    tile("Points", whole(group.count), group.failed ? `${whole(group.failed)} failed` : "none failed"));
}

function samplingNotice(group) {
  const sampled = group.points.filter(point => point.sampled).length;
  return group.points.length < group.count && html("p", { class: "notice" },
    `This page holds ${whole(group.points.length)} of these ${whole(group.count)} points: a sample of ${whole(sampled)}, `
    + "the fastest, and some on the Pareto front or with each kind of failure. The table, the dots and the parameters’ "
    + "effects come from those. All else rests on every point.");
}

function commandColumn() {
  const copy = event => navigator.clipboard?.writeText(event.target.textContent).catch(() => {});
  return {
    name: "command", kind: "pinned", value: point => `hone reproduce ${point.id}`,
    show: command => html("code", { click: copy, title: "Click to copy" }, command),
  };
}

function objectiveColumns(group) {
  const [first, second] = group.objectives;
  return [
    { name: first, value: point => point.cost, show: number },
    second !== undefined && { name: second, value: point => point.other, show: number },
  ];
}

const parameterColumn = name => ({ name, value: point => member(point.parameters, name) });

function pointsCard(group, names) {
  const figures = varying(group.points, "figures").filter(name => !group.objectives.includes(name));
  const columns = [
    ...objectiveColumns(group),
    group.rate && { name: group.rate.unit, value: point => point.cost && group.rate.at_1_ms / point.cost, show: number },
    !group.objectives.includes("time_ms") && { name: "time_ms", value: point => point.time_ms, show: number },
    { name: "spread", value: point => point.spread, show: percent },
    { name: "status", value: point => point.status, show: status => html("span", { class: status !== "ok" && "bad" }, status) },
    ...names.map(parameterColumn),
    ...figures.slice(0, MOST_FIGURES).map(name => ({ name, value: point => member(point.figures, name), show: number })),
    { name: "message", value: point => point.message },
    commandColumn(),
  ];
  const example = names.length > 0 && `${names[0]}=${member(group.points[0].parameters, names[0]) ?? 1}`;
  const hint = `Filter, such as: ${joined([example, group.median && `${group.objectives[0]}<${Number(group.median.toPrecision(2))}`, "status!=ok"], "  or  ")}`;
  const fixed = Object.entries(group.points[0].parameters).filter(([name]) => !names.includes(name));
  const note = joined([
    "Click a heading to sort, or a command to copy it.",
    figures.length > MOST_FIGURES && `${counted(figures.length - MOST_FIGURES, "figure")} left out.`,
    group.tool !== "Hone" && `These were imported (${group.tool}), so the command needs a spec that fits them: add --spec FILE.`,
  ], " ");
  return card("points", "wide", "Points", note, new Table({ columns, rows: byCost(group.points), pageSize: 20, hint }).element,
    fixed.length > 0 && facts([["The same in all:", ""], ...fixed]));
}

function frontCards(group) {
  const front = byCost(group.points.filter(point => point.front));
  const names = varying(front, "parameters");
  const choices = point => names.map(name => `${name}=${member(point.parameters, name) ?? ""}`).join(" ");
  const columns = [...objectiveColumns(group), { name: "parameters", kind: "wrapped", value: choices }, commandColumn()];
  return front.length > 0 && [
    frontChart(group, front),
    card("on-front", "half", "On the front", "With the parameters in which these points differ.",
      new Table({ columns, rows: front, pageSize: 5 }).element),
  ];
}

// Devices of one name are told apart by number.
const rivalName = (rivals, group) => `${rivals.indexOf(group) + 1}. ${deviceName(group)}`;

function portabilityTable(rivals, outcomes) {
  const leaders = rivals.slice(0, outcomes.length);
  const columns = leaders.map((on, column) => ({
    name: `on ${rivalName(rivals, on)}`, kind: "number",
    value: from => {
      const outcome = outcomes[leaders.indexOf(from)][column];
      return typeof outcome === "number" ? 1 / share(on, outcome) : outcome || "–";
    },
    show: value => typeof value === "number" ? html("span", { class: value > 1.5 && "bad" }, factor(value)) : value,
  }));
  columns.unshift({ name: "best point of", value: from => rivalName(rivals, from) });
  const shared = outcomes.some((row, from) => row.some((outcome, on) => on !== from && outcome !== ""));
  return shared && [
    ...heading("One device’s best on the others", "How much worse it is there than that device’s own best. A dash: not measured."),
    new Table({ columns, rows: leaders, pageSize: leaders.length, hint: false }).element,
  ];
}

function devicesCard(group) {
  const comparison = report.comparisons.find(each => each.groups.includes(report.groups.indexOf(group)));
  if (!comparison) return false;
  const rivals = comparison.groups.map(index => report.groups[index]);
  const winners = new Map(rivals.map(rival => [rival, bestPoint(rival)]));
  const speeds = (_, rival) => bar([share(rivals[0], rival.best), share(rivals[0], rival.median)]);
  const columns = [
    { name: "device", value: rival => rivalName(rivals, rival), show: (name, rival) => link(rival, name) },
    { name: "speed", kind: "text", value: rival => share(rivals[0], rival.best), show: speeds },
    { name: "best", value: rival => rival.best, show: (cost, rival) => speedText(rival, cost) },
    { name: "median", value: rival => rival.median, show: (cost, rival) => speedText(rival, cost) },
    { name: "points", value: rival => rival.count, show: whole },
    ...varying([...winners.values()], "parameters").map(name =>
      ({ name, value: rival => member(winners.get(rival).parameters, name) })),
    { name: "driver", value: rival => rival.driver },
    { name: "source", value: sourceOf },
  ];
  return card("devices", "wide", "Devices side by side",
    "The same problem: each device’s median speed (dark), its best (pale), and where the best points differ.",
    new Table({ columns, rows: rivals, pageSize: 10, current: group }).element,
    portabilityTable(rivals, comparison.outcomes));
}

function facts(entries) {
  return html("div", { class: "facts" }, entries.map(([name, value]) => html("span", {}, html("small", {}, name), ` ${value}`)));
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
  return card("experiments", "wide", "Experiments", "Their points are pooled above.",
    new Table({ columns, rows: group.experiments, pageSize: 10 }).element, facts(platform));
}

function groupView(group) {
  const effects = effectsOf(group), names = effects.map(effect => effect.name), winner = bestPoint(group);
  return [
    titleOf(group), tilesOf(group), samplingNotice(group),
    winner && [progressChart(group), spreadChart(group, report.near), effectsCard(effects, winner)],
    frontCards(group), devicesCard(group), failuresCard(group), pointsCard(group, names), experimentsCard(group),
  ];
}

// The address may name any of a group's experiments. By default it is the newest group.
function chosenGroup() {
  const named = group => group.experiments.some(each => `#${each.id}` === location.hash);
  return report.groups.find(named) ?? report.groups.at(-1);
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
  fill(document.getElementById("overview"), {}, [overview &&
    card("problems", "wide", "Before and after", "A line for each problem and device. Choose one to see it below.", overview.element)]);
  addEventListener("hashchange", () => {
    show();
    article.scrollIntoView({ block: "start" });
  });
  show();
}

start();
