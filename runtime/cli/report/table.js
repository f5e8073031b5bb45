// Tables that sort, filter and turn pages. A column has a `name`, a `value` of a row to sort and filter by, and
// perhaps a `show` that makes the cell from the value and the row.

const COMPARISONS = {
  "=": order => order === 0, "!=": order => order !== 0,
  "<": order => order < 0, "<=": order => order <= 0, ">": order => order > 0, ">=": order => order >= 0,
};
const TERM = /(?:([^\s"<>=!]+)\s*(<=|>=|!=|=|<|>)\s*)?(?:"([^"]*)"?|(\S+))/g;

function comparisonTest(column, operator, wanted) {
  return row => {
    const value = column.value(row);
    if (value === undefined) return operator === "!=";
    if (typeof value !== "number") return COMPARISONS[operator](compare(String(value).toLowerCase(), wanted));
    return COMPARISONS[operator](value - Number(wanted));
  };
}

// Every term must hold. One is a column, an operator and a value, or else text to find in any column.
function rowFilter(columns, query) {
  const tests = [...query.toLowerCase().matchAll(TERM)].map(([term, name, operator, quoted, word]) => {
    const column = columns.find(each => each.name.toLowerCase() === name);
    if (column) return comparisonTest(column, operator, quoted ?? word);
    const wanted = name === undefined ? quoted ?? word : term;
    return row => columns.some(each => String(each.value(row) ?? "").toLowerCase().includes(wanted));
  });
  return row => tests.every(test => test(row));
}

// Rows without a value go last either way.
function sortedBy(rows, column, direction) {
  const keyed = rows.map(row => [column.value(row), row]);
  keyed.sort(([a], [b]) => a === undefined || b === undefined ? (a === undefined) - (b === undefined)
    : direction * compare(a, b));
  return keyed.map(([, row]) => row);
}

class Table {
  constructor({ columns, rows, pageSize, hint = "Filter", current }) {
    Object.assign(this, { rows, pageSize, current, query: "", direction: 1 });
    this.columns = columns.filter(column => column && rows.some(row => (column.value(row) ?? "") !== ""));
    this.numeric = new Set(this.columns.filter(column =>
      !column.kind && rows.every(row => typeof (column.value(row) ?? 0) === "number")));
    this.headers = this.columns.map(column => html("th", { class: this.classOf(column) },
      html("button", { click: () => this.sort(column) }, column.name)));
    this.body = html("tbody", {});
    const table = html("table", {}, html("thead", {}, html("tr", {}, this.headers)), this.body);
    this.element = html("div", {}, this.controls(hint), html("div", { class: "scroller" }, table));
    this.select();
    this.turnTo(Math.floor(Math.max(rows.indexOf(current), 0) / pageSize));
  }

  controls(hint) {
    const filter = event => {
      this.query = event.target.value;
      this.select();
    };
    this.position = html("output", {});
    this.back = html("button", { click: () => this.turnTo(this.page - 1) }, "Previous");
    this.next = html("button", { click: () => this.turnTo(this.page + 1) }, "Next");
    return hint && this.rows.length > 3 && html("div", { class: "controls" },
      html("input", { type: "search", placeholder: hint, "aria-label": "Filter", input: filter }),
      this.position, this.rows.length > this.pageSize && [this.back, this.next]);
  }

  classOf(column) {
    return column.kind ?? (this.numeric.has(column) && "number");
  }

  sort(column) {
    this.direction = column === this.sortColumn ? -this.direction : 1;
    this.sortColumn = column;
    const order = this.direction > 0 ? "ascending" : "descending";
    this.headers.forEach(header => header.removeAttribute("aria-sort"));
    this.headers[this.columns.indexOf(column)].setAttribute("aria-sort", order);
    this.select();
  }

  select() {
    const rows = this.rows.filter(rowFilter(this.columns, this.query));
    this.selected = this.sortColumn ? sortedBy(rows, this.sortColumn, this.direction) : rows;
    this.turnTo(0);
  }

  mark(current) {
    this.current = current;
    this.turnTo(this.page);
  }

  turnTo(page) {
    const first = page * this.pageSize, count = this.selected.length;
    const shown = this.selected.slice(first, first + this.pageSize);
    this.page = page;
    this.body.replaceChildren(...shown.map(row =>
      html("tr", { class: row === this.current && "current" }, this.columns.map(column => this.cell(column, row)))));
    this.position.value = count ? `${whole(first + 1)}–${whole(first + shown.length)} of ${whole(count)}` : "No match";
    this.back.disabled = page === 0;
    this.next.disabled = first + this.pageSize >= count;
  }

  cell(column, row) {
    const value = column.value(row);
    const title = typeof value === "string" && value.length > 40 && value;
    return html("td", { class: this.classOf(column), title },
      value !== undefined && (column.show ?? String)(value, row));
  }
}
