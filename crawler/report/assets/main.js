// Draws the page and binds its keys.

function focusSearch() {
  byId("explorer").scrollIntoView();
  search.focus({ preventScroll: true });
  search.select();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

function showAddress() {
  readAddress();
  isSameSearch = false;
  drawFolders();
  drawExplorer();
}

fill(byId("explanation"), prose(byId("explanation").textContent));
fill(byId("written"), "on ", new Date(facts.written).toLocaleString("en", { dateStyle: "long", timeStyle: "short" }));
drawFigures();
drawFixes();
drawOutcomes();
drawDepths();
drawTimes();
drawSections();
drawOmitted();
buildExplorer();
showAddress();
// A link that was sent opens at what it is about. After a reload, the browser restores the place itself.
if (location.hash && performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  byId("explorer").scrollIntoView();
}

addEventListener("popstate", showAddress);
byId("find").addEventListener("click", () => {
  openView("urls");
  focusSearch();
});
byId("theme").addEventListener("click", switchTheme);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  focusSearch();
});
