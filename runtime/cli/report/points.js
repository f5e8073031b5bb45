// The tables of points: all that are listed, and those on the Pareto front.

const MOST_FIGURES = 8;

const byCost = points => sortedBy(points, { value: point => point.cost }, 1);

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
const figureColumn = name => ({ name, value: point => member(point.figures, name), show: number });

function filterHint(group, parameter) {
  const value = member(group.points[0].parameters, parameter);
  const examples = [
    /^\S+$/.test(value ?? "") && `${parameter}=${value}`,
    group.median && `${group.objectives[0]}<${Number(group.median.toPrecision(2))}`,
    "status!=ok",
  ];
  return `Filter, such as: ${joined(examples, "  or  ")}`;
}

const statusCell = status => html("span", { class: status !== "ok" && "bad" }, status);

function pointsCard(group, names) {
  const { rate } = group;
  const figures = varying(group.points, "figures").filter(name => !group.objectives.includes(name));
  const columns = [
    ...objectiveColumns(group),
    rate && { name: rate.unit, value: point => point.cost && rate.at_1_ms / point.cost, show: number },
    !group.objectives.includes("time_ms") && { name: "time_ms", value: point => point.time_ms, show: number },
    { name: "spread", value: point => point.spread, show: percent },
    { name: "status", value: point => point.status, show: statusCell },
    ...names.map(parameterColumn),
    ...figures.slice(0, MOST_FIGURES).map(figureColumn),
    { name: "message", value: point => point.message },
    commandColumn(),
  ];
  const hint = filterHint(group, names[0]);
  const fixed = Object.entries(group.points[0].parameters).filter(([name]) => !names.includes(name));
  const same = fixed.length > 0 && facts([["The same in all:", ""], ...fixed]);
  const table = new Table({ columns, rows: byCost(group.points), pageSize: 20, hint });
  const note = joined([
    "Click a heading to sort, or a command to copy it.",
    figures.length > MOST_FIGURES && `${counted(figures.length - MOST_FIGURES, "figure")} left out.`,
    group.tool !== "Hone" && `Imported from ${group.tool}: the command needs a spec that fits, named with --spec.`,
  ], " ");
  return card("points", "wide", "Points", note, table.element, same);
}

function frontCards(group) {
  const front = byCost(group.points.filter(point => point.front));
  const names = varying(front, "parameters");
  const choices = point => names.map(name => `${name}=${member(point.parameters, name) ?? ""}`).join(" ");
  const columns = [
    ...objectiveColumns(group), { name: "parameters", kind: "wrapped", value: choices }, commandColumn(),
  ];
  return front.length > 0 && [
    frontChart(group, front),
    card("on-front", "half", "On the front", "With the parameters in which these points differ.",
      new Table({ columns, rows: front, pageSize: 5 }).element),
  ];
}
