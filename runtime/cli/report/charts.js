// The charts. Speed is drawn as a share of the best point's, so that more is better whatever the objective.

const FRAME = { width: 560, height: 240, left: 58, right: 544, top: 22, bottom: 202 };
const MOST_DOTS = 1500, MOST_LINES = 6;

// Positions for an axis's ticks: round numbers between low and high.
function roundTicks(low, high, leastStep = 0) {
  const rough = (high - low) / 6, power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max([1, 2, 5, 10].find(multiple => multiple * power >= rough) * power, leastStep);
  const first = Math.ceil(low / step - 1e-9), count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, index) => (first + index) * step);
}

// An axis: where a value lies on it, from 0 to 1, and its ticks as values with their text.
function linearAxis(title, low, high, { scale = 1, text = number, leastStep } = {}) {
  return {
    title,
    place: value => (value - low) / (high - low),
    ticks: roundTicks(low * scale, high * scale, leastStep).map(tick => [tick / scale, text(tick)]),
  };
}

function logAxis(title, low, high) {
  const decades = Math.log10(high / low), ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += Math.ceil(decades / 6)) {
    ticks.push(...(decades < 2.5 ? [1, 2, 5] : [1]).map(multiple => multiple * 10 ** power));
  }
  return {
    title: `${title} (log scale)`,
    place: value => Math.log10(value / low) / decades,
    ticks: ticks.filter(tick => tick >= low && tick <= high).map(tick => [tick, number(tick)]),
  };
}

function axisAround(title, values) {
  const low = Math.min(...values), high = Math.max(...values);
  if (low > 0 && high > 8 * low) return logAxis(title, low / 1.15, high * 1.15);
  const margin = Math.max(0.05 * (high - low), 0.01 * Math.abs(high)) || 1;
  const text = tick => tick.toLocaleString("en", { maximumSignificantDigits: 6 });
  return linearAxis(title, low - margin, high + margin, { text });
}

function speedAxis(group, high = 1) {
  const { least } = group.histogram, [objective] = group.objectives;
  if (group.rate) return linearAxis(group.rate.unit, least, high, { scale: group.rate.at_1_ms / group.best });
  const title = objective === "time_ms" ? "speed, as a share of the best" : `the best ${objective} over a point’s`;
  return linearAxis(title, least, high, { text: percent });
}

// `draw` gets functions that turn values into x and y.
function chart(across, up, draw) {
  const { width, height, left, right, top, bottom } = FRAME;
  const x = value => left + across.place(value) * (right - left);
  const y = value => bottom - up.place(value) * (bottom - top);
  const label = (atX, atY, anchor, text) => svg("text", { x: atX, y: atY, "text-anchor": anchor }, text);
  const description = `${up.title} against ${across.title}`;
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description },
    up.ticks.map(([value, text]) => [
      svg("path", { class: "grid", d: `M${left} ${y(value)}H${right}` }), label(left - 6, y(value) + 4, "end", text),
    ]),
    across.ticks.map(([value, text]) => [
      svg("path", { class: "grid", d: `M${x(value)} ${bottom}v5` }), label(x(value), bottom + 17, "middle", text),
    ]),
    svg("path", { class: "grid", d: `M${left} ${bottom}H${right}` }),
    label(0, 10, "start", up.title), label((left + right) / 2, height - 4, "middle", across.title),
    ...draw(x, y));
}

const tip = text => svg("title", {}, text);
const dot = (kind, cx, cy, r, text) => svg("circle", { class: kind, cx, cy, r }, tip(text));
const radiusOf = dots => dots.length > 300 ? 1.6 : 3;

// A path through corners from left to right, which stays level until the next.
const staircase = corners => corners.map(([x, y], index) => index > 0 ? `H${x}V${y}` : `M${x} ${y}`).join("");

// The sampled points, thinned to as many as can be told apart in a chart.
function drawable(points) {
  const sample = points.filter(point => point.sampled), stride = Math.max(sample.length / MOST_DOTS, 1);
  return sample.filter((_, index) => index % stride < 1);
}

function progressAxis(group, length) {
  if (!group.experiments.every(each => each.has_seconds)) {
    return linearAxis("points, in the order of the file", 0, length, { leastStep: 1 });
  }
  const [unit, seconds] = length > 7200 ? ["hours", 3600] : length > 300 ? ["minutes", 60] : ["seconds", 1];
  return linearAxis(`${unit} of tuning`, 0, length || 1, { scale: 1 / seconds });
}

function progressMark(group, point, x, y, radius) {
  const text = pointText(group, point);
  if (point.cost !== undefined) return dot("dot", x(point.place), y(share(group, point.cost)), radius, text);
  const d = `M${x(point.place)} ${FRAME.bottom}v-6`;
  return point.status !== "ok" && svg("path", { class: "failure", d }, tip(text));
}

function progressChart(group) {
  const timed = group.experiments.filter(each => each.steps.length > 0), lines = timed.slice(-MOST_LINES);
  const length = Math.max(...group.experiments.map(each => each.length)), dots = drawable(group.points);
  const colour = index => `--colour: var(--series-${index})`;
  const name = each => joined([each.strategy || each.origin, each.id.slice(0, 6)], " ");
  const figure = chart(progressAxis(group, length), speedAxis(group, 1.02), (x, y) => [
    dots.map(point => progressMark(group, point, x, y, radiusOf(dots))),
    lines.map((each, index) => {
      const corners = each.steps.map(([place, cost]) => [x(place), y(share(group, cost))]);
      const d = `${staircase(corners)}H${x(each.length)}`;
      return svg("path", { class: "line", style: colour(index), d }, tip(name(each)));
    }),
  ]);
  const note = joined([
    lines.length < timed.length && `A line for each of the last ${lines.length} experiments.`,
    `Dots are points${group.failed ? ", and red ticks failures" : ""}.`,
    dots.length < group.count && `${whole(dots.length)} are drawn.`,
  ], " ");
  return card("progress", "half", "Best so far", note, figure, lines.length > 1 &&
    html("div", { class: "legend" }, lines.map((each, index) => html("span", { style: colour(index) }, name(each)))));
}

function spreadChart(group, near) {
  const { least, counts } = group.histogram, width = (1 - least) / counts.length;
  const up = linearAxis("points", 0, Math.max(...counts) * 1.2, { leastStep: 1 });
  const marks = [["median", group.median], group.gain.basis === "race" && ["before", group.gain.before]];
  const figure = chart(speedAxis(group), up, (x, y) => [
    counts.map((count, bin) => {
      const from = least + bin * width, height = Math.max(y(0) - y(count), 1.5);
      const shape = { class: "bin", x: x(from) + 0.5, width: x(from + width) - x(from) - 1, y: y(0) - height, height };
      return count > 0 && svg("rect", shape, tip(`${counted(count, "point")} from ${percent(from)} of the best`));
    }),
    marks.filter(Boolean).map(([name, cost], row) => {
      const part = Math.min(Math.max(share(group, cost), least), 1), side = part > (least + 1) / 2 ? -1 : 1;
      const place = { x: x(part) + 4 * side, y: FRAME.top + 9 + 13 * row, "text-anchor": side > 0 ? "start" : "end" };
      return [
        svg("path", { class: "mark", d: `M${x(part)} ${FRAME.top + 13 * row}V${FRAME.bottom}` }),
        svg("text", { class: "mark-name", ...place }, name),
      ];
    }),
  ]);
  const note = `${whole(group.near)} of ${counted(group.ranked, "point")} within ${percent(near - 1)} of the best. `
    + `The best is ${factor(group.median / group.best)} as good as the median.`;
  return card("spread", "half", "Spread of the space", note, figure);
}

function frontChart(group, front) {
  const [first, second] = group.objectives;
  const dots = drawable(group.points).filter(point => point.cost !== undefined && point.other !== undefined);
  const around = (title, key) => axisAround(title, [...dots, ...front].map(point => point[key]));
  const text = point => `${second} ${amount(point.other, second)}, ${pointText(group, point)}`;
  const figure = chart(around(second, "other"), around(first, "cost"), (x, y) => [
    dots.map(point => dot("dot", x(point.other), y(point.cost), radiusOf(dots), text(point))),
    svg("path", { class: "line", d: staircase(front.map(point => [x(point.other), y(point.cost)]).reverse()) }),
    front.map(point => dot("front", x(point.other), y(point.cost), front.length > 40 ? 2.5 : 4.5, text(point))),
  ]);
  const note = `Less is better on both axes. The front, in orange, has ${counted(group.front, "point")}`
    + (front.length < group.front ? `; ${whole(front.length)} are drawn.` : ".");
  return card("front", "half", "Pareto front", note, figure);
}
