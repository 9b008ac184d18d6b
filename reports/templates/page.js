// Search, the filter and unfolding. The page reads without any of this.
const [tools, search, filter, unfold, shown] = ["tools", "search", "filter", "unfold", "shown"].map((id) =>
  document.getElementById(id),
);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const claims = all(".claim");
const texts = new Map();

function textOf(claim) {
  if (!texts.has(claim)) {
    const parts = all(":scope > :not(details)", claim).map((part) => part.textContent);
    texts.set(claim, [claim.dataset.text, ...parts].join(" ").toLowerCase());
  }
  return texts.get(claim);
}

function update() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const narrowed = Boolean(filter.value || words.length);
  for (const claim of claims) {
    const inGroup = !filter.value || claim.dataset.groups.split(" ").includes(filter.value);
    claim.hidden = !(inGroup && words.every((word) => textOf(claim).includes(word)));
  }
  for (const section of all(".document")) section.hidden = !section.querySelector(".claim:not([hidden])");
  for (const about of all(".about")) about.hidden = narrowed;
  const count = claims.filter((claim) => !claim.hidden).length;
  shown.value = narrowed ? `${count} of ${claims.length} shown` : "";
}

// A link must reach its target even when that is filtered out or folded away.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) {
    search.value = filter.value = "";
    update();
  }
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.querySelector(":scope > .evidence")?.setAttribute("open", "");
  target.scrollIntoView();
}

tools.hidden = false;
tools.addEventListener("submit", (event) => event.preventDefault());
search.addEventListener("input", update);
filter.addEventListener("change", update);
unfold.addEventListener("change", () => all(".evidence").forEach((fold) => (fold.open = unfold.checked)));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link) reveal(link.getAttribute("href"));
});
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
