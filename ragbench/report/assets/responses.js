// One question in the item browser, and its responses side by side.

function facts({ header, columns }, row) {
  const number = (name) => (columns[name]?.at(row) ? Number(columns[name].at(row)).toFixed(2) : null);
  const several = header.checks.length > 1;
  const pairs = [
    ...header.checks.flatMap((check) => [
      [check, several ? columns[check].at(row) : null],
      ["labelled", columns[`${check}_label`].at(row)],
    ]),
    ...Object.entries(header.scores).map(([name, words]) => [words, number(name)]),
    ["decided by", columns.decided_by.at(row)],
    ["judge's confidence", number("confidence")],
  ];
  return pairs.filter(([, value]) => value).map(([name, value]) => element("span", "", `${name}: ${value}`));
}

/** A collapsed block with what the judge saw, for a check that is shown more than the response's text. */
function shownToJudge(check, text) {
  const title = element("summary", "", `What the judge saw for ${check}`);
  return text && element("details", "shown", title, element("p", "text", text));
}

/** The response, or why there is none. A call that failed leaves an empty text, which is no blank answer. */
function responseText({ columns }, row) {
  const response = columns.response.at(row);
  if (response?.trim()) return element("p", "text", response);
  const status = columns.status.at(row);
  if (status === "unscored") {
    return caption("No response: the call failed, or gave none. Mend the error below, and run the config again.");
  }
  return caption(
    response === null || status === "missing" ? "No response was given for this question." : "A blank response.",
  );
}

function responseCard(group, row, matches) {
  const { header, columns } = group;
  const reason = columns.error.at(row) ?? columns.explanation.at(row);
  const system = header.systems[Math.floor(row / header.items)];
  const name = Object.assign(element("h4", "", shortName(system)), { title: system });
  const refused = columns.$refused?.at(row) === "refused" && badge({ kind: "none", words: "refused" });
  return element(
    "div",
    matches ? "response" : "response unmatched",
    element("header", "", name, element("span", "tally", badge(outcome(group, row)), refused)),
    ...explained(group, row, responseText(group, row)),
    reason && element("p", "reason", reason),
    ...header.checks.map((check) => shownToJudge(check, columns[`${check}_shown`]?.at(row))),
    element("footer", "", ...facts(group, row), !matches && element("span", "", "outside the filters")),
  );
}

// A question's responses are drawn when it is first opened.
const unfilled = new WeakMap();

function setOpen(entry, open) {
  if (open) unfilled.get(entry)?.();
  entry.open = open;
}

function questionEntry(group, item, passes, system, open) {
  const { header, columns } = group;
  const rows = header.systems.map((_, at) => at * header.items + item);
  const gold = listOf(columns.answers.at(item)).join(" · ");
  const summary = element(
    "summary",
    "",
    element(
      "span",
      "asked",
      element("span", "question", columns.question.at(item)),
      gold && element("span", "gold", `Gold: ${gold}`),
    ),
    element("span", "tally", ...tally(group, system === null ? rows : [rows[system]])),
  );
  const entry = element("details", "entry", summary);
  entry.dataset.item = columns.item_id.at(item);
  unfilled.set(entry, () => {
    unfilled.delete(entry);
    const pairs = listOf(columns.slices.at(item)).flatMap((slice) => slice.split(","));
    const tags = [`id ${columns.item_id.at(item)}`, ...new Set(pairs)];
    const ordered = [...rows.filter(passes), ...rows.filter((row) => !passes(row))];
    entry.append(
      element("p", "tags", ...tags.map((tag) => element("span", "tag", tag))),
      ...goldEvidence(group, rows),
      element("div", "responses", ...ordered.map((row) => responseCard(group, row, passes(row)))),
    );
  });
  // The browser's own search can open it too.
  entry.addEventListener("toggle", () => setOpen(entry, entry.open));
  setOpen(entry, open);
  return entry;
}
