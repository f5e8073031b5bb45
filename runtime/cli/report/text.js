// Elements and wording. Text from the store enters the page only as text nodes and attribute values, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter(child => child !== undefined && child !== false));
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const heading = (title, note) => [html("h3", {}, title), html("p", { class: "note" }, note)];
const card = (id, width, title, note, ...children) =>
  html("section", { id, class: width }, heading(title, note), ...children);

// Bars that lie over one another, each a fraction of the whole width.
const bar = (fractions, kind = "") =>
  html("span", { class: `bar ${kind}` }, fractions.map(part => html("i", { style: `width: ${100 * (part ?? 0)}%` })));

function facts(entries) {
  const fact = ([name, value]) => html("span", {}, html("small", {}, name), ` ${value}`);
  return html("div", { class: "facts" }, entries.map(fact));
}

const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const number = value => Math.abs(value) >= 1000 ? whole(value) : significant(value);
const percent = part => `${part > 0 && part < 0.095 ? Number((100 * part).toPrecision(2)) : Math.round(100 * part)}%`;
const factor = ratio => Number.isFinite(ratio) ? `${ratio < 10 ? ratio.toFixed(2) : number(ratio)}×` : "–";
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const joined = (parts, separator = " · ") => parts.filter(Boolean).join(separator);
const spaced = assignments => assignments.replaceAll(",", ", ");

function amount(value, figure) {
  if (figure !== "time_ms") return number(value);
  if (value >= 1000) return `${number(value / 1000)} s`;
  return value >= 0.1 ? `${number(value)} ms` : `${number(value * 1000)} µs`;
}

// A point's speed as a fraction of the best one's.
const share = (group, cost) => cost === group.best ? 1 : group.best / cost;

const costText = (group, cost) => amount(cost, group.objectives[0]);
const rateText = (group, cost) => group.rate && `${number(group.rate.at_1_ms / cost)} ${group.rate.unit}`;
const speedText = (group, cost) => rateText(group, cost) ?? costText(group, cost);
const valueText = value => value === "" ? "(none)" : String(value);
const deviceName = group => joined([!group.device.includes(group.vendor) && group.vendor, group.device], " ")
  || group.experiments[0].origin || "Unnamed device";

const bestPoint = group => group.points.find(point => point.cost !== undefined && point.cost === group.best);
const link = (text, group) => html("a", { href: `#${group.experiments[0].id}` }, text);
const sourceOf = group => joined([group.tool !== "Hone" && group.tool, group.experiments.at(-1).date.slice(0, 10)]);

function pointText(group, point) {
  const outcome = point.cost === undefined ? point.status
    : joined([costText(group, point.cost), rateText(group, point.cost)]);
  const choices = Object.entries(point.parameters).slice(0, 40).map(([name, value]) => `${name}=${value}`);
  return `${outcome}\n${choices.join(", ")}\n${point.id}`;
}

// An object's own member: a parameter may well be called "constructor".
const member = (object, name) => Object.hasOwn(object, name) ? object[name] : undefined;

const collator = new Intl.Collator("en", { numeric: true });
const compare = (a, b) => typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
