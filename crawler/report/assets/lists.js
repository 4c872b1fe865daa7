// How every view but the table is searched, drawn and saved.
//
// A view has items, such as dead URLs. An item has:
//   name      what the address calls its list of members
//   urls      its own URLs, for the folder filter
//   cells     its values in the saved file, which are also what a search looks at
//   members   the URLs under it, such as the pages that link to it; each has a `url` and `cells` of its own
//   head()    its first line
//   body()    optional: what follows the first line
//   draw(m)   one member

const aside = (...content) => h("span.aside", content);

/** The words of the search, as `containsAll` needs them. */
function searchWords() {
  const words = state.q.trim().split(/\s+/).filter(Boolean);
  return words.map((word) => searchable(originOf(word) && !rowAt.has(word) ? asCrawled(word) : word));
}

const searchable = (text) => (text.includes("%") ? text.split(" ").map(decoded).join(" ") : text).toLowerCase();
const containsAll = (text, words) => words.every((word) => text.includes(word));
const isInFolder = (url) => url.startsWith(state.folder);

/** The items that pass the search and the folder filter, each with only its members that do. */
function matchingItems(view) {
  const words = searchWords();
  if (!words.length && !state.folder) return view.items();
  const textOf = (part) => (part.searchText ??= searchable(part.cells.join(" ")));
  return view.items().flatMap((item) => {
    const isItemInFolder = !state.folder || item.urls.some(isInFolder);
    const otherWords = words.filter((word) => !textOf(item).includes(word));
    if (isItemInFolder && !otherWords.length) return [item];
    const passes = (member) => (isItemInFolder || isInFolder(member.url)) && containsAll(textOf(member), otherWords);
    const members = item.members.filter(passes);
    return members.length ? [{ ...item, members }] : [];
  });
}

function drawList(view, items) {
  const drawItem = (item) =>
    h(
      "li",
      h("div.head", item.head()),
      item.body?.(),
      growing("ul.members", `${view.id} ${item.name}`, item.members, item.draw, view.firstMembers ?? FEW),
    );
  return growing("ul.items", view.id, items, drawItem);
}

/** One line for each member, after its item's cells. An item without members gets a line too. */
function listLines(view, items) {
  const padded = (cells) => view.columns.map((_, i) => cells[i]);
  const linesOf = ({ cells, members }) =>
    members.length ? members.map((member) => [...cells, ...member.cells]) : [padded(cells)];
  return [view.columns, ...items.flatMap(linesOf)];
}
