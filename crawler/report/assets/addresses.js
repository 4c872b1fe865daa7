// URLs as people read and type them.

const originOf = (url) => url.match(/^https?:\/\/[^/]*/)?.[0] ?? "";
const root = originOf(facts.scope || facts.url) + "/";
const short = (url) => (url.startsWith(root) ? url.slice(root.length - 1) : url);

// Blanks, invisible characters and signs that look like "/" or "." stay escaped: they could disguise an address.
const SAFE_TO_SHOW = /^(?!\p{Default_Ignorable_Code_Point})[\p{L}\p{N}\p{M}\p{Emoji_Presentation}、・「」–—’]$/u;
const ESCAPED_CHARACTER = /%[C-F][0-9A-F](?:%[89AB][0-9A-F])+/gi; // of UTF-8, outside ASCII

/** `/caf%C3%A9` as `/café`. */
function readable(url) {
  return url.replace(ESCAPED_CHARACTER, (escapes) =>
    SAFE_TO_SHOW.test(decoded(escapes)) ? decoded(escapes) : escapes,
  );
}

function decoded(text) {
  try {
    return text.includes("%") ? decodeURI(text) : text;
  } catch {
    return text; // escapes that are not UTF-8
  }
}

/** Text and elements that show a URL. Its parts stay in order, even those that are written from right to left. */
function drawUrl(url, most) {
  const text = clipped(readable(url), most);
  if (/^[ -~]*$/.test(text)) return text;
  return text.split(/([/?&=])/).map((part, i) => (i % 2 ? part : part && h("bdi", part)));
}

// People know their pages by the --public-url address; the rows have the crawled one.
const [crawledFolder, publicFolder] = facts.renamed || [root, root];
const bare = (url) => url.replace(/^(https?:\/\/)?(www\.)?/i, "");

/** The crawled address for a URL of the site in any of its forms: public or not, with or without scheme and `www.` */
function asCrawled(url) {
  const rest = bare(url);
  for (const [typed, crawled] of [
    [bare(publicFolder), crawledFolder],
    [bare(root), root],
  ]) {
    if (`${rest}/`.startsWith(typed)) return crawled + rest.slice(typed.length);
  }
  return url;
}

const asPublic = (url) => (url.startsWith(crawledFolder) ? publicFolder + url.slice(crawledFolder.length) : url);

/** As the crawler would spell it, near enough; null if it is no URL. */
function normalized(text) {
  try {
    const url = new URL(text);
    return url.origin + url.pathname + url.search;
  } catch {
    return null;
  }
}

const crawledForm = (text) => normalized(text) && asCrawled(normalized(text));

/** The address that a search names, or null if it may be mere words. */
function addressIn(query) {
  if (/^https?:\/\//i.test(query)) return crawledForm(query);
  const typed = query.replace(/^\/\/(?=[^/])/, "");
  const host = bare(typed).split(/[/?#]/)[0].toLowerCase();
  const isOwnHost = [root, publicFolder].some((url) => bare(url).split("/")[0] === host);
  if (isOwnHost) return crawledForm(`${root.split("//")[0]}//${typed}`);
  if (!typed.startsWith("/")) return null;
  const onPublicSite = originOf(publicFolder) + typed;
  return crawledForm(`${onPublicSite}/`.startsWith(publicFolder) ? onPublicSite : originOf(root) + typed);
}

/** What else a search may mean, if the crawl knows it: a path from the start folder, or a URL that lacks its start. */
function guessesFor(query) {
  if (!/^\S*[./]\S*$/.test(query)) return [];
  if (query.startsWith("/")) return [crawledForm(facts.scope + query.slice(1))].filter(Boolean);
  const starts = [facts.scope, "https://", "http://"];
  return [addressIn(`/${query}`), ...starts.map((start) => crawledForm(start + query))].filter(Boolean);
}

/** Equal for paths that people take for one: whatever their case, final slash, index file or ".html". */
function loosePath(url) {
  const path = decoded(bare(url).split("?")[0]).normalize().toLowerCase();
  return path.replace(/\/{2,}/g, "/").replace(/\/((index|default)\.\w+)?$|\.(html?|php)$/, "");
}

/** Equal for queries that differ only in their order or in campaign tags. */
function looseQuery(url) {
  const pairs = decoded(url.split("?")[1] ?? "").split("&");
  const isContent = (pair) => pair && !/^(utm_\w+|\w+clid)=/i.test(pair);
  return pairs.filter(isContent).sort().join("&");
}

const rowsByLoosePath = once(() => grouped(rows, (row) => loosePath(row.url)));
const rowsOnPath = (url) => rowsByLoosePath().get(loosePath(url)) ?? [];
const spellingsOf = (url) => rowsOnPath(url).filter((row) => looseQuery(row.url) === looseQuery(url));

/** The row of this very address, however its characters are escaped. */
const rowOf = (url) => rowAt.get(url) ?? rowsOnPath(url).find((row) => decoded(row.url) === decoded(url));
