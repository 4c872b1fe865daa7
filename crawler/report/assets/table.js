// The table of all URLs. Only one page of it is ever in the document, which keeps it quick.

const PAGE_ROWS = 50;
const COLUMNS = [
  { name: "URL", key: "url", cell: (row) => h("button.address", { title: row.url }, drawUrl(short(row.url))) },
  { name: "Title", key: "title", cell: titleCell },
  { name: "Outcome", key: "label", cell: badge },
  facts.audit && { name: "Finding", key: "finding", cell: (row) => row.finding && remarkBadge(row.finding) },
  { name: "Status", key: "status", numeric: true, cell: (row) => row.status },
  { name: "Depth", key: "depth", numeric: true, cell: (row) => row.depth },
  { name: "Size", key: "size", numeric: true, cell: (row) => row.size > 0 && bytes(row.size) },
  { name: "Time", key: "ms", numeric: true, cell: (row) => row.ms !== null && duration(row.ms) },
].filter(Boolean);

/** The choices of the outcome filter, by their name in the address. */
const OUTCOME_FILTERS = new Map();
function addFilter(name, text, count, passes) {
  OUTCOME_FILTERS.set(name, { text: count ? `${text} (${number(count)})` : text, passes });
}
addFilter("", "All outcomes", null, () => true);
addFilter("left-out", "All that are left out", null, (row) => row.reason);
if (facts.kept) addFilter("kept", "kept", facts.kept, (row) => row.kept);
for (const [reason, count] of facts.reasons) {
  addFilter(nameOf(reason), nameOf(reason), count, (row) => row.reason === reason);
}
for (const { name, count, isNote } of facts.remarks) {
  addFilter(`finding:${name}`, `${isNote ? "note" : "finding"}: ${name}`, count, (row) => row.finding === name);
}

const cellTag = (tag, column) => `${tag}.${column.key}-cell${column.numeric ? ".num" : ""}`;
const headers = COLUMNS.map((column) =>
  h(cellTag("th", column), { scope: "col" }, h("button", { onclick: () => sortBy(column) }, column.name)),
);
const tableBody = h("tbody");
const table = h("table", h("thead", h("tr", headers)), tableBody);

function titleCell(row) {
  const text = clipped(row.title || (row.target ? `→ ${readable(short(row.target))}` : row.detail), 300);
  return h("span.quiet", { title: text }, text);
}

/** A number sorts the largest first, text from A. A second click turns the order round. */
function sortBy({ key, numeric }) {
  const [first, second] = numeric ? [`-${key}`, key] : [key, `-${key}`];
  choose({ sort: state.sort === first ? second : first });
}

let lastSorted = { sort: "", rows };
function sortedRows() {
  if (lastSorted.sort === state.sort) return lastSorted.rows;
  const key = state.sort.replace(/^-/, "");
  if (!COLUMNS.some((column) => column.key === key)) return rows;
  const sign = state.sort.startsWith("-") ? -1 : 1;
  const isBlank = (row) => row[key] === null || row[key] === "";
  const filled = rows.filter((row) => !isBlank(row));
  filled.sort((a, b) => sign * ((a[key] > b[key]) - (a[key] < b[key])));
  lastSorted = { sort: state.sort, rows: filled.concat(rows.filter(isBlank)) };
  return lastSorted.rows;
}

function textOfRow(row) {
  row.searchText ||= searchable([row.url, row.title, row.label, row.detail, row.status, row.finding].join(" "));
  return row.searchText;
}

/** The rows that the search finds, the `named` ones first. */
function searchedRows(named) {
  const words = searchWords();
  if (!words.length) return sortedRows();
  return [...named, ...sortedRows().filter((row) => !named.includes(row) && containsAll(textOfRow(row), words))];
}

function passesFilters(row) {
  return isInFolder(row.url) && OUTCOME_FILTERS.get(state.outcome).passes(row);
}

function drawRow(row) {
  const cells = COLUMNS.map((column) => h(cellTag("td", column), column.cell(row)));
  const line = tableBody.appendChild(h("tr", cells));
  let explanation;
  disclose(line.querySelector(".address"), `row ${short(row.url)}`, (isOpen) => {
    explanation?.remove();
    explanation = isOpen ? h("tr.opened", h("td", { colspan: COLUMNS.length }, explain(row))) : null;
    if (explanation) line.after(explanation);
  });
}

function drawTable(shown) {
  for (const [i, { key }] of COLUMNS.entries()) {
    headers[i].ariaSort = { [key]: "ascending", [`-${key}`]: "descending" }[state.sort] ?? null;
  }
  fill(tableBody);
  shown.forEach(drawRow);
}

/** The columns have the names of the .csv report's. */
function tableLines(matches) {
  const isNote = (row) => remarks.get(row.finding)?.isNote;
  const columns = {
    url: (row) => row.url,
    outcome: (row) => (row.isUnpublished && !row.reason && !facts.audit ? "indexable" : row.outcome),
    reason: (row) => row.reason,
    detail: (row) => row.detail,
    status: (row) => row.status,
    source: (row) => row.source,
    depth: (row) => row.depth,
    target: (row) => row.target,
    title: (row) => row.title,
    size: (row) => row.size,
    milliseconds: (row) => row.ms,
    lastmod: (row) => row.lastmod,
    linked_from_count: (row) => row.holderCount,
    pattern: (row) => row.pattern,
  };
  if (facts.audit) {
    columns.finding = (row) => (isNote(row) ? "" : row.finding);
    columns.note = (row) => (isNote(row) ? row.finding : "");
  }
  const readers = Object.values(columns);
  return [Object.keys(columns), ...matches.map((row) => readers.map((read) => read(row)))];
}
