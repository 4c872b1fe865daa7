// What the reader has chosen. It lives in the address after "#", so that reload, Back and a copied link keep it.

const FIRST_STATE = {
  view: facts.remarks.some((remark) => !remark.isNote) ? "findings" : "urls",
  q: "", // the search
  outcome: "",
  folder: "",
  sort: "", // a column's key, after "-" if descending
  page: "1",
};
const state = { ...FIRST_STATE };
const opened = new Map(); // by the name of a list or row: how many of its items are shown

function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const name in FIRST_STATE) state[name] = parameters.get(name) ?? FIRST_STATE[name];
  opened.clear();
  for (const value of parameters.getAll("open")) {
    const [, count, name] = value.match(/^(\d+) (.*)$/) ?? [];
    if (name) opened.set(name, Number(count));
  }
}

/** With `isStep`, Back returns to the state before this one. */
function writeAddress(isStep) {
  const parameters = new URLSearchParams(Object.entries(state).filter(([name, value]) => value !== FIRST_STATE[name]));
  for (const [name, count] of opened) parameters.append("open", `${count} ${name}`);
  const hash = String(parameters).replaceAll("%2F", "/").replaceAll("%3A", ":");
  if (hash === location.hash.slice(1)) return;
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", `#${hash}`);
  } catch {
    // Browsers refuse an address that changes too often, as under a held key. The next change catches up.
  }
}

/** Takes the reader's new choices, and shows their first page. */
function choose(changes, isStep = true) {
  Object.assign(state, { page: "1" }, changes);
  drawExplorer();
  writeAddress(isStep);
}

/** Makes `button` open and close something. `show` is told which, now and at each click. */
function disclose(button, name, show, startsOpen = false) {
  let isOpen = opened.has(name) ? opened.get(name) > 0 : startsOpen;
  const update = () => {
    button.setAttribute("aria-expanded", isOpen);
    show(isOpen);
  };
  button.addEventListener("click", () => {
    isOpen = !isOpen;
    if (isOpen === startsOpen) opened.delete(name);
    else opened.set(name, Number(isOpen));
    writeAddress(false);
    update();
  });
  update();
}

const GROWTH = 200; // items that "Show more" adds

/** A list that draws its `first` few items, and more on request. */
function growing(selector, name, items, draw, first = 25) {
  const list = h(selector);
  const more = h("button.more", { onclick: showMore });
  function growTo(count) {
    for (const item of items.slice(list.children.length, count)) list.append(draw(item));
    more.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
  }
  function showMore() {
    const before = list.children.length;
    growTo(before + GROWTH);
    opened.set(name, list.children.length);
    writeAddress(false);
    list.children[before].tabIndex = -1;
    list.children[before].focus(); // the button may be gone, and the keyboard goes on from the first new item
  }
  growTo(Math.max(first, opened.get(name) ?? 0));
  return [list, more];
}
