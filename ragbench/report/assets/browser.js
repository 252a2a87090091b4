// The item browser. A control changes the address, and the browser shows what the address says.

const PAGE_SIZE = 15;
const SEARCH_DELAY_MS = 120;
const SELECTS = ["system", "slice", "verdict", "cause", "refusal", "decider"];
// `listed` is the address's choices when the list was last drawn, and `typing` the timer of a search that waits.
const view = { group: null, matches: null, page: 0, listed: null, typing: null };

const setBusy = (busy) => byId("browser").setAttribute("aria-busy", busy);
const chosenSystem = () => (byId("system").selectedIndex > 0 ? byId("system").selectedIndex - 1 : null);
const entries = () => [...byId("questions").children];
const itemChoices = () => `${new URLSearchParams([...address.choices].filter(([name]) => name !== "theme"))}`;

/** Replace a filter's options. One that only some tasks have is hidden from the others. */
function offer(id, choices, { label = (choice) => choice, optional = false } = {}) {
  byId(id).replaceChildren(new Option("All", ""), ...choices.map((choice) => new Option(label(choice), choice)));
  byId(id).disabled = !choices.length;
  byId(id).parentElement.hidden = optional && !choices.length;
}

function showSentences(id, sentences) {
  byId(id).textContent = sentences.filter((sentence) => sentence).join(" ");
  byId(id).hidden = !byId(id).textContent;
}

function showNotices({ items, allItems, shortened, textLimit, details, detailedItems, lacksDetails, lacksReasons }) {
  const limits = [
    items < allItems && `This page holds ${count(items)} of the ${count(allItems)} questions, evenly spaced.`,
    shortened > 0 &&
      `It shortens ${plural(shortened, "long text")}, marked with “…”: responses and reasons stop at ` +
        `${count(textLimit)} characters, and search sees only what is shown.`,
    details &&
      detailedItems < items &&
      `To keep the file small, only the first ${plural(detailedItems, "question")} have their details and chunks.`,
  ];
  const rest = `The figures count everything, and items.parquet ${details ? "and traces.parquet have" : "has"} it all.`;
  showSentences("limits", limits.some((each) => each) ? [...limits, rest] : []);
  showSentences("lacks", [
    lacksDetails &&
      "This run is from an earlier release, which didn't record what lies behind each score: the probe's halves, " +
        "the evidence and the chunks. Run its config again to get them; stored results are reused.",
    lacksReasons &&
      "The judge gave verdicts without reasons, as it does in direct mode. To get them from a language model, " +
        "run again with --set judge.explain=failures (or all).",
  ]);
}

/** Read a group's items. Returns false if that failed, or if another group was chosen meanwhile. */
async function openGroup(position) {
  const header = groups[position];
  setBusy(true);
  view.group = null;
  byId("group").selectedIndex = position;
  byId("found").textContent = "Loading…";
  byId("questions").replaceChildren();
  let columns;
  try {
    [columns] = await Promise.all([
      readColumns(header, byId(`group-${position}`).textContent),
      header.details && readPool(),
    ]);
  } catch (error) {
    byId("found").textContent =
      `The items can't be read (${error.message}). Write this file again with ragbench report.`;
    setBusy(false);
    return false;
  }
  if (position !== byId("group").selectedIndex) return false;
  view.group = { header, columns };
  view.group.verdicts = verdictChoices(view.group);
  offer("system", header.systems, { label: shortName });
  offer("slice", sliceChoices(columns));
  offer("verdict", [...view.group.verdicts.keys()]);
  offer("cause", present(columns.$cause), { label: spaced, optional: true });
  offer("refusal", present(columns.$refused), { optional: true });
  offer("decider", present(columns.decided_by));
  byId("halves").hidden = !header.probed.length;
  showNotices(header);
  return true;
}

/** Show the group, filters, page and open items that the address names. */
async function showAddress({ scroll = false } = {}) {
  const named = ({ benchmark, task }) =>
    benchmark === address.choices.get("benchmark") && task === address.choices.get("task");
  const position = Math.max(0, groups.findIndex(named));
  if (view.group?.header !== groups[position]) {
    if (!(await openGroup(position))) return;
  } else if (view.listed === itemChoices()) {
    if (scroll) scrollToChoice();
    return setBusy(view.typing !== null);
  }
  const { choices } = address;
  for (const id of SELECTS) {
    byId(id).value = choices.get(id) ?? "";
    if (byId(id).selectedIndex < 0) byId(id).selectedIndex = 0;
  }
  byId("differ").checked = choices.has("differ");
  if (view.typing === null) byId("search").value = choices.get("search") ?? "";
  view.matches = findMatches(view.group, {
    ...Object.fromEntries(SELECTS.map((id) => [id, byId(id).value])),
    system: chosenSystem(),
    search: choices.get("search")?.trim(),
    differ: choices.has("differ"),
  });
  listMatches(choices.getAll("item"), Number.parseInt(choices.get("page")) - 1 || 0);
  view.listed = itemChoices();
  setBusy(view.typing !== null);
  if (scroll) scrollToChoice();
}

function scrollToChoice() {
  if (address.section === "items") (entries().find((entry) => entry.open) ?? byId("items")).scrollIntoView();
}

/** List the page that has the first of the open items, or else the given one. */
function listMatches(openIds, page) {
  const { items, responses, passes } = view.matches;
  const idOf = (item) => view.group.columns.item_id.at(item);
  const linked = openIds.length ? items.findIndex((item) => openIds.includes(idOf(item))) : -1;
  const found = items.length
    ? `${plural(items.length, "question")}, ${plural(responses, "response")}`
    : "Nothing matches these filters.";
  const absent = openIds.length && linked < 0 ? ` · The linked question, id ${openIds[0]}, isn't among them.` : "";
  byId("found").textContent = found + absent;
  view.page = linked < 0 ? Math.min(Math.max(page, 0), pageCount() - 1) : Math.floor(linked / PAGE_SIZE);
  const entry = (item) => questionEntry(view.group, item, passes, chosenSystem(), openIds.includes(idOf(item)));
  byId("questions").replaceChildren(...items.slice(view.page * PAGE_SIZE, (view.page + 1) * PAGE_SIZE).map(entry));
  byId("page").textContent = `Page ${count(view.page + 1)} of ${count(pageCount())}`;
  // A disabled button would drop the keyboard's focus.
  byId("previous").setAttribute("aria-disabled", view.page === 0);
  byId("next").setAttribute("aria-disabled", view.page === pageCount() - 1);
}

const pageCount = () => Math.max(1, Math.ceil(view.matches.items.length / PAGE_SIZE));

/** Record choices, with the group that they are about, so that a link still works when the run gains a task. */
function recordChoices(changes, options) {
  const { benchmark, task } = groups[byId("group").selectedIndex];
  record({ benchmark, task, ...changes }, { section: "items", ...options });
}

/** Record choices that change the list, and show it from its start. */
function choose(changes, options) {
  recordChoices({ page: "", item: [], ...changes }, options);
  showAddress();
}

/** Returns false if there is no such page. */
function turnPage(step) {
  const page = view.page + step;
  if (!view.group || page < 0 || page >= pageCount()) return false;
  choose({ page: page ? `${page + 1}` : "" });
  return true;
}

function searchNow() {
  clearTimeout(view.typing);
  view.typing = null;
  const [before, search] = [address.choices.get("search"), byId("search").value];
  // Back undoes a search as a whole, not letter by letter.
  choose({ search }, { replace: Boolean(before && search) });
}

/** Open or close a question without drawing the list again, which would drop the focus. */
function toggleEntry(event) {
  const entry = event.target.closest(".entry > summary")?.parentElement;
  if (!entry) return;
  event.preventDefault();
  setOpen(entry, !entry.open);
  const item = entries()
    .filter((each) => each.open)
    .map((each) => each.dataset.item);
  recordChoices({ item, page: view.page ? `${view.page + 1}` : "" });
  view.listed = itemChoices();
}

function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !event.target.matches(".entry > summary")) return;
  event.preventDefault();
  const neighbour = entries()[entries().indexOf(event.target.parentElement) + step];
  if (neighbour) neighbour.firstChild.focus();
  else if (turnPage(step))
    entries()
      .at(step > 0 ? 0 : -1)
      .firstChild.focus();
}

function startBrowser() {
  byId("group").append(...groups.map(({ title }) => new Option(title)));
  byId("group").addEventListener("change", () => choose({ verdict: "", cause: "", refusal: "", decider: "" }));
  for (const id of SELECTS) byId(id).addEventListener("change", () => choose({ [id]: byId(id).value }));
  byId("differ").addEventListener("change", () => choose({ differ: byId("differ").checked ? "1" : "" }));
  byId("search").addEventListener("input", () => {
    setBusy(true);
    clearTimeout(view.typing);
    view.typing = setTimeout(searchNow, SEARCH_DELAY_MS);
  });
  byId("search").addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown") return;
    event.preventDefault();
    // A search that is still waiting would replace the list, and take the focus with it.
    if (view.typing !== null) searchNow();
    entries()[0]?.firstChild.focus();
  });
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(1));
  byId("questions").addEventListener("click", toggleEntry);
  byId("questions").addEventListener("keydown", moveFocus);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
  document.addEventListener("addresschange", (event) => showAddress(event.detail));
}

if (groups.length) startBrowser();
followAddress(true);
