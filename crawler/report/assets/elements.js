// Building blocks. Text from a site only ever becomes a text node or an attribute's value.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0); // allows `test && child`

/** h("td.num", {title: "..."}, children). Attributes that start with "on" are listeners. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (name === "style") Object.assign(element.style, value);
      else element.setAttribute(name, value);
    }
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const number = (value) => numbers.format(value);
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);

function duration(ms) {
  if (ms < 1000) return `${number(ms < 10 ? ms : Math.round(ms))} ms`;
  return ms < 120_000 ? `${number(ms / 1000)} s` : `${number(ms / 60_000)} min`;
}

function bytes(size) {
  const step = Math.min(3, Math.floor(Math.log10(size || 1) / 3));
  return `${number(size / 1000 ** step)} ${["B", "kB", "MB", "GB"][step]}`;
}

/** A sentence with its --options set as code. */
const prose = (text) => text.split(/((?<![\w-])--[a-z][a-z-]+)/).map((part, i) => (i % 2 ? h("code", part) : part));

/** One bar, `share` of the full length, split into listed, skipped and failed. */
function stack(counts, share, side = "width") {
  const parts = counts.map((count, i) => count > 0 && h(`i.${OUTCOMES[i]}`, { style: { flexGrow: count } }));
  return h("span.stack", { style: { [side]: `${share * 100}%` } }, parts.filter(Boolean));
}

/** Text of any length as a few lines at most. Its end is kept, because long URLs differ there. */
function clipped(text, most = 140) {
  if (text.length <= most) return text;
  const characters = [...text];
  return `${characters.slice(0, most - 40).join("")}…${characters.slice(-39).join("")}`;
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** A function that computes its value on the first call only. */
function once(compute) {
  let value;
  return () => (value ??= compute());
}

/** Offers lines of cells as a CSV download. As in the .csv report, no cell can be run as a formula. */
function saveCsv(name, lines) {
  const cell = (value) => {
    const text = String(value ?? "").replace(/^[=+\-@ \uff1d\uff0b\uff0d\uff20]/, "'$&");
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const text = lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // a browser may ask where to save before it reads
}
