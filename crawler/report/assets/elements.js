// Building blocks. Text from a site only ever becomes a text node or an attribute's value.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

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

/** A list that draws its items a few at first, and the rest on request. */
function growing(selector, items, draw, first = 25) {
  const list = h(selector);
  const more = h("button.more", { onclick: () => grow(100).focus() });
  function grow(batch) {
    const added = items.slice(list.children.length, list.children.length + batch).map(draw);
    list.append(...added);
    more.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
    added[0]?.setAttribute("tabindex", -1);
    return added[0];
  }
  grow(first);
  return [list, more];
}
