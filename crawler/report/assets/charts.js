// Charts and the tree of sections. Their counts cover every URL, also those that the table leaves out.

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
    const onclick = () => showUrls({ filter: nameOf(reason) });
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
  const shown = [...columns.entries()].slice(first, Math.max(first + 5, totals.findLastIndex(Boolean) + 1));
  return h(
    selector,
    shown.map(([i, [label, description, counts]]) =>
      h(
        "div",
        { role: "img", "aria-label": description, title: description },
        h(
          "div.plot",
          totals[i] > 0 && [h("b", compact.format(totals[i])), stack(counts, (totals[i] / most) * 0.86, "height")],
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
  const { p50, p90 } = facts.latency;
  if (p50 && p90) fill(byId("latency"), `in ms; median ${number(p50 * 1000)}, 90% within ${number(p90 * 1000)}`);
}

function drawSections() {
  const parentOf = (folder) => (folder.split("/").length > 4 ? folder.replace(/[^/]*\/$/, "") : "");
  const sections = facts.sections.map(([folder, ...counts]) => ({ folder, counts, total: sum(counts) }));
  const inside = grouped(
    sections.sort((a, b) => b.total - a.total),
    (section) => parentOf(section.folder),
  );

  function branch(parent) {
    const siblings = inside.get(parent);
    return h(
      "div.branch",
      growing("ul", siblings, ({ folder, counts }) => {
        const name = parent ? folder.slice(parent.length) : folder.split("/")[2];
        const toggle = () => {
          const open = node.children.length > 1;
          opener.ariaExpanded = !open;
          if (open) node.lastChild.remove();
          else node.append(branch(folder));
        };
        const opener = inside.has(folder)
          ? h("button.opener", { "aria-expanded": false, "aria-label": `Folders in ${name}`, onclick: toggle })
          : h("span.opener");
        const attributes = { title: `${name} ${described(counts)}`, onclick: () => showUrls({ section: folder }) };
        const node = h("li", h("div.node", opener, bar(name, counts, sections[0].total, attributes)));
        if (siblings.length === 1 && inside.has(folder)) toggle();
        return node;
      }),
    );
  }
  fill(byId("sections"), sections.length ? branch("") : nothing());
}
