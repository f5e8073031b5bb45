// One problem on several devices.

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
    ...heading("One device’s best on the others", "Against each device’s own best. A dash means not measured."),
    new Table({ columns, rows: leaders, pageSize: leaders.length, hint: false }).element,
  ];
}

function devicesCard(report, group) {
  const comparison = report.comparisons.find(each => each.groups.includes(report.groups.indexOf(group)));
  if (!comparison) return false;
  const rivals = comparison.groups.map(index => report.groups[index]);
  const winners = new Map(rivals.map(rival => [rival, bestPoint(rival)]));
  const speeds = (_, rival) => bar([share(rivals[0], rival.best), share(rivals[0], rival.median)]);
  const columns = [
    { name: "device", value: rival => rivalName(rivals, rival), show: link },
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
