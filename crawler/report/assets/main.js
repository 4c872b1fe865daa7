// Draws the page and binds its keys.

function ask() {
  goTo("urls");
  search.focus({ preventScroll: true });
  search.select();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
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
drawTabs();
filterRows();
select(facts.findings.length ? "findings" : "urls");

byId("find").addEventListener("click", ask);
byId("theme").addEventListener("click", switchTheme);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  ask();
});
