// What the theme lacks: tables that fit, marked matches, downloads from disk, larger figures, a
// drawer that closes, and pages that print whole.
addEventListener("DOMContentLoaded", () => {
  // With large text, the contents start folded away. The theme's button brings them back.
  if (matchMedia("(min-width: 992px) and (max-width: 61.9em)").matches) {
    document.querySelector("#pst-primary-sidebar").classList.add("pst-sidebar-hidden");
  }
  for (const cell of document.querySelectorAll("td")) {
    const text = cell.textContent;
    // A cell with numbers and no words stays on one line, or in a tight table breaks at its interval.
    cell.classList.toggle("unbroken", /\d/.test(text) && !/\p{L}{3}/u.test(text) && text.length < 40);
    if (cell.matches(".output .unbroken:not(:has(*))")) cell.textContent = text.trim().replace(/ (?=[([])/, "\n");
    const titles = cell.closest("table.table")?.rows[0].cells ?? [];
    cell.dataset.title = titles[cell.cellIndex]?.textContent.trim() ?? "";
    if (titles.length > 2 && text.length > (titles.length > 3 ? 45 : 80)) cell.closest("table").classList.add("wordy");
  }
});

// A table that is too wide is set tighter, and if that fails it says so. A keyboard can scroll a
// box only if it can reach it.
function fit(box) {
  const isTooWide = () => box.scrollWidth > box.clientWidth + 1;
  if (isTooWide()) box.tabIndex = 0;
  if (box.closest(".math")) return;
  box.classList.remove("tight", "cut");
  const wantsLargeText = parseFloat(getComputedStyle(document.documentElement).fontSize) > 16;
  box.classList.toggle("tight", isTooWide() && !wantsLargeText);
  box.classList.toggle("cut", isTooWide());
}

// Sphinx marks matches only on pages without its search code, which the theme puts on every page.
function markMatches(query) {
  const article = document.querySelector("article");
  const texts = [];
  for (const walker = document.createTreeWalker(article, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
    if (!walker.currentNode.parentElement.closest("script, svg, .math, .slider")) texts.push(walker.currentNode);
  }
  const words = splitQuery(query.toLowerCase()).map((word) => word.replace(/[()]/g, "\\$&"));
  const stems = words.filter((word) => /^\w{4}/.test(word)).map((word) => new Stemmer().stemWord(word));
  // Whole words only, or a search for DR would land on "drift".
  const whole = (pattern) => new RegExp(`(?<![\\p{L}\\d])(${pattern})(?![\\p{L}\\d])`, "giu");
  const phrase = whole(words.join("\\W+"));
  const hasPhrase = texts.some((text) => text.data.match(phrase));
  const pattern = hasPhrase ? phrase : whole([...words, ...stems.map((stem) => `${stem}\\w*`)].join("|"));
  for (const text of words.length ? texts : []) {
    for (const { index, 0: found } of [...text.data.matchAll(pattern)].reverse()) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + found.length);
      range.surroundContents(document.createElement("mark"));
    }
  }
  const first = article.querySelector("mark:not(details *)") ?? article.querySelector("mark");
  first?.closest("details")?.setAttribute("open", "");
  if (!location.hash) first?.scrollIntoView({ block: "center", behavior: "instant" });
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const boxes = document.querySelectorAll("div.math, div.math mjx-container, article div:has(> table)");
  const watcher = new ResizeObserver((all) => requestAnimationFrame(() => all.forEach(({ target }) => fit(target))));
  for (const box of boxes) {
    fit(box); // at once, since it moves the match
    watcher.observe(box);
  }
  const query = new URLSearchParams(location.search).get("match");
  if (query) markMatches(query);
});

// A search for a term of the glossary shows its definition above the other results.
addEventListener("DOMContentLoaded", () => {
  const query = new URLSearchParams(location.search).get("q") ?? "";
  const entry = window.glossaryEntries?.get(query.trim().toLowerCase());
  if (!entry) return;
  const list = Object.assign(document.createElement("ul"), { className: "search" });
  const link = { href: `glossary.html#${entry.anchor}`, textContent: `Glossary > ${entry.term}` };
  list.appendChild(document.createElement("li")).append(
    Object.assign(document.createElement("a"), link),
    Object.assign(document.createElement("p"), { textContent: entry.meaning }),
  );
  document.querySelector("#search-results").before(list);
});

addEventListener("click", ({ target }) => {
  const result = target.closest("ul.search a");
  if (result) result.search = new URLSearchParams({ match: new URLSearchParams(location.search).get("q") });
});

// From disk a browser would show a notebook's JSON, so its text comes from a script beside it.
addEventListener("click", (event) => {
  const link = event.target.closest(".chapter-links a[href$='.ipynb']:not([href^=http])");
  if (!link) return;
  event.preventDefault();
  const script = Object.assign(document.createElement("script"), { src: `${link.href}.js` });
  script.addEventListener("load", () => {
    const href = URL.createObjectURL(new Blob([window.notebookText], { type: "application/x-ipynb+json" }));
    const download = decodeURIComponent(link.pathname.split("/").pop());
    Object.assign(document.createElement("a"), { href, download }).click();
  });
  document.head.append(script);
});

addEventListener("click", ({ target }) => target.closest("dialog a[href]")?.closest("dialog").close());

addEventListener("click", (event) => {
  const link = event.target.closest(".enlarge");
  const figure = event.target.closest("figure:has(.enlarge)");
  if (!link && !(figure && event.target.matches("img"))) return;
  event.preventDefault();
  const dialog = document.createElement("dialog");
  dialog.className = "enlarged";
  dialog.setAttribute("aria-label", "The figure, enlarged");
  dialog.innerHTML = '<form method="dialog"><button>Close</button></form>';
  dialog.append((figure ?? link).querySelector("img").cloneNode());
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
});

// On paper nothing unfolds, so answers are opened. The style sheet leaves out folded code.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not(.code, [open])");
  closed.forEach((fold) => (fold.open = true));
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
});

addEventListener("DOMContentLoaded", () => {
  for (const chart of document.querySelectorAll(".chart")) {
    const figure = JSON.parse(chart.querySelector("script").textContent);
    Plotly.newPlot(chart, { ...figure, config: { responsive: true, displaylogo: false } });
  }
});
