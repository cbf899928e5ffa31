"use strict";

const all = (root, selector) => Array.from(root.querySelectorAll(selector));

/** Hide the rows that the section's filter and switches leave out. */
function filterRows(section) {
  const words = section.querySelector("input[type=search]").value.trim().toLowerCase();
  const isBrief = section.querySelector("[data-switch=brief]")?.checked;
  let shown = 0, total = 0;
  for (const chunk of all(section, ".chunk")) {
    const before = shown;
    for (const row of chunk.children) {
      const isLeftOut = isBrief && !row.matches(".noted, .on-path");
      row.hidden = isLeftOut || (words !== "" && !row.textContent.toLowerCase().includes(words));
      shown += !row.hidden;
      total += 1;
    }
    chunk.hidden = shown === before;
  }
  section.querySelector(".tools output").textContent = shown < total ? `${shown} of ${total} rows` : "";
}

/** Show the values and the path of one counterexample, or of none. */
function showRun(section, run) {
  for (const button of all(section, "button[data-run]")) {
    button.setAttribute("aria-pressed", button.dataset.run === run);
  }
  for (const value of all(section, ".value")) value.classList.toggle("shown", value.dataset.of === run);
  for (const row of all(section, "[data-path]")) {
    row.classList.toggle("on-path", row.dataset.path.split(" ").includes(run));
  }
  filterRows(section);
}

function goTo(row) {
  const section = row.closest(".section");
  section.open = true;
  row.hidden = row.parentElement.hidden = false;
  document.querySelector(".current")?.classList.remove("current");
  row.classList.add("current");
  row.tabIndex = -1;
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "center" });
  // The chunks nearby get their true heights only once they are in view.
  requestAnimationFrame(() => requestAnimationFrame(() => row.scrollIntoView({ block: "center" })));
}

function step(direction) {
  const rows = all(document, ".row.noted, .row.current");
  const at = rows.findIndex((row) => row.classList.contains("current"));
  if (rows.length) goTo(rows.at(at < 0 ? Math.min(direction, 0) : (at + direction) % rows.length));
}

function pointAt(cell) {
  const panel = cell.closest(".maps");
  panel.querySelector(".here")?.classList.remove("here");
  cell.classList.add("here");
  panel.querySelector("output").textContent = cell.title;
}

function moveOnMap(table, event) {
  const here = table.querySelector(".here");
  const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (event.key === "Enter" && here?.dataset.row) goTo(document.getElementById(here.dataset.row));
  if (!move) return;
  event.preventDefault();
  const next = here
    ? table.rows[here.parentElement.rowIndex + move[0]]?.cells[here.cellIndex + move[1]]
    : table.querySelector("td");
  if (next?.matches("td")) pointAt(next);
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href^='#'], td[data-row], button[data-run]");
  if (!target) return;
  if (target.matches("button")) {
    const wasShown = target.getAttribute("aria-pressed") === "true";
    showRun(target.closest(".section"), wasShown ? null : target.dataset.run);
  } else {
    goTo(document.getElementById(target.dataset.row ?? target.hash.slice(1)));
  }
});

document.addEventListener("mouseover", ({ target }) => target.matches(".maps td") && pointAt(target));

document.addEventListener("input", ({ target }) => {
  const section = target.closest(".section");
  if (target.matches("select")) {
    all(section, ".maps figure").forEach((figure, at) => (figure.hidden = at !== target.selectedIndex));
  } else if (target.dataset.switch === "shapes") {
    section.querySelector(".listing").classList.toggle("shapes", target.checked);
  } else {
    filterRows(section);
  }
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches?.("select, input[type=search]")) return;
  if (key === "n" || key === "p") step(key === "n" ? 1 : -1);
  else if (target.matches?.(".maps table")) moveOnMap(target, event);
});

for (const section of all(document, ".section")) {
  const first = section.querySelector(".card.refuted button[data-run]");
  if (first) showRun(section, first.dataset.run);
}
