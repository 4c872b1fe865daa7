// Charts and the tree of folders. Their counts cover every URL, also those that the table leaves out.

const FEWEST_COLUMNS = 5; // so that a lone column does not fill its card
const TALLEST_COLUMN = 0.86; // of the plot; the rest is for its number

const compact = new Intl.NumberFormat("en", { notation: "compact" });
const OUTCOME_NAMES = [nameOf(""), "skipped", "failed"];
const described = (counts) => counts.map((count, i) => `${number(count)} ${OUTCOME_NAMES[i]}`).join(", ");
const nothing = () => h("p.empty", "Nothing to show.");

function bar(name, counts, most, attributes) {
  const total = sum(counts);
  return h("button.bar", attributes, h("span", name), h("span", stack(counts, total / most)), h("b", number(total)));
}

function drawOutcomes() {
  const split = (reason, count) => OUTCOMES.map((outcome) => (outcome === outcomeOf(reason) ? count : 0));
  const totals = OUTCOMES.map((_, i) => sum(facts.reasons.map(([reason, count]) => split(reason, count)[i])));
  const most = facts.reasons[0]?.[1];
  const bars = facts.reasons.map(([reason, count]) => {
    const onclick = () => narrowUrls({ outcome: nameOf(reason) });
    return bar(nameOf(reason), split(reason, count), most, { title: facts.meanings[reason] ?? "", onclick });
  });
  const legend = totals.map((count, i) =>
    h("span", h(`i.${OUTCOMES[i]}`), h("b", number(count)), ` ${OUTCOME_NAMES[i]}`),
  );
  fill(byId("outcomes"), most ? [h("div.whole", stack(totals, 1)), h("p.legend", legend), bars] : nothing());
}

/** Each column is [label, description, counts]; empty ones at either end are dropped. */
function columnChart(selector, columns) {
  const totals = columns.map(([, , counts]) => sum(counts));
  const most = Math.max(...totals);
  if (!most) return nothing();
  const first = totals.findIndex(Boolean);
  const end = Math.max(first + FEWEST_COLUMNS, totals.findLastIndex(Boolean) + 1);
  const shown = [...columns.entries()].slice(first, end);
  return h(
    selector,
    shown.map(([i, [label, description, counts]]) =>
      h(
        "div",
        { role: "img", "aria-label": description, title: description },
        h(
          "div.plot",
          totals[i] > 0 && [
            h("b", compact.format(totals[i])),
            stack(counts, (totals[i] / most) * TALLEST_COLUMN, "height"),
          ],
        ),
        h("span", label),
      ),
    ),
  );
}

function drawDepths() {
  fill(
    byId("depths"),
    columnChart(
      "div.columns",
      facts.depths.map((counts, depth) => {
        const label = depth === facts.depths.length - 1 ? `${depth}+` : `${depth}`;
        return [label, `Depth ${label}: ${described(counts)}`, counts];
      }),
    ),
  );
}

function drawTimes() {
  fill(
    byId("times"),
    columnChart(
      "div.columns.single",
      facts.times.map((count, i) => {
        const step = facts.timeSteps[i];
        const label = !step ? "more" : step < 1000 ? `<${step}` : `<${step / 1000}s`;
        const span = step ? `${facts.timeSteps[i - 1] ?? 0} to ${step} ms` : "Longer";
        return [label, `${span}: ${counted(count, "URL")}`, [count]];
      }),
    ),
  );
  if (facts.medianTime === null) return;
  fill(byId("latency"), `in ms; median ${number(facts.medianTime)}, 90% within ${number(facts.slowTime)}`);
}

/** The URLs in each sitemap that --section made. */
function drawSections() {
  const most = Math.max(...facts.sections.map(([, count]) => count), 1);
  const bars = facts.sections.map(([name, count]) =>
    h("div.bar", h("span", name || "(the rest)"), h("span", stack([count], count / most)), h("b", number(count))),
  );
  fill(byId("sections"), bars).parentNode.hidden = !facts.sections.some(([name]) => name);
}

const folders = facts.folders.map(([url, ...counts]) => ({ url, counts, total: sum(counts) }));
folders.sort((a, b) => b.total - a.total);
const isRoot = (url) => url === originOf(url) + "/";
const subfolders = grouped(folders, ({ url }) => (isRoot(url) ? "" : url.replace(/[^/]*\/$/, "")));

function drawFolders() {
  fill(byId("folders"), folders.length ? branch("") : nothing());
}

/** The folders in `parent`, which is "" for the sites' roots. */
function branch(parent) {
  const siblings = subfolders.get(parent);
  const draw = ({ url, counts }) => {
    const name = parent ? readable(url.slice(parent.length)) : url.split("/")[2];
    const choose = { title: `${name} ${described(counts)}`, onclick: () => narrowUrls({ folder: url }) };
    const node = h("div.node", h("span.opener"), bar(name, counts, folders[0].total, choose));
    const item = h("li", node);
    if (!subfolders.has(url)) return item;

    const opener = h("button.opener", { "aria-label": `Folders in ${name}` });
    node.firstChild.replaceWith(opener);
    const showBranch = (isOpen) => {
      item.children[1]?.remove();
      if (isOpen) item.append(branch(url));
    };
    disclose(opener, `folder ${short(url)}`, showBranch, siblings.length === 1);
    return item;
  };
  return h("div.branch", growing("ul", `folders ${short(parent)}`, siblings, draw));
}
