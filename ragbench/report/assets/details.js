// What explains an item's score, as details.py pools it: the probe's halves, evidence, sentences and chunks.

let pooledTexts;
let poolReading;

/** The pool is read once, when the first group needs it. */
async function readPool() {
  poolReading ??= readColumns(poolHeader, byId("pool").textContent);
  pooledTexts = (await poolReading).texts;
}

const pooled = (position) => (position === null || position === undefined ? null : pooledTexts.at(Number(position)));
const pooledJson = (column, row) => JSON.parse(pooled(column?.at(row)));
const caption = (words) => element("p", "caption", words);
const evidenceNumbers = (numbers) => `evidence ${numbers.join(", ")}`;

/** The question's gold evidence, numbered as the responses' cards refer to it. */
function goldEvidence({ columns }, rows) {
  // There are two lists where some systems' chunks are matched by id, and others' by text.
  const lists = new Map();
  for (const row of rows) {
    const evidence = pooledJson(columns.$details, row)?.evidence;
    if (evidence?.length) lists.set(evidence[0].text === null, evidence);
  }
  const entry = ({ id, title, text }) => {
    const words = pooled(text) ?? pooled(title);
    return element(
      "li",
      "",
      id !== null && element("span", "tag", `id ${id}`),
      " ",
      words && element("bdi", "", words),
    );
  };
  const list = ([byIds, evidence]) =>
    element(
      "div",
      "evidence",
      element("h4", "", `Gold evidence${byIds ? ", by id" : ""}`),
      element("ol", "", ...evidence.map(entry)),
    );
  return [...lists].map(list);
}

/** What the system said to one input of the probe. */
function probeAnswer(label, { response, f1, declined, confidence, support, counted }) {
  const facts = [
    `F1 ${f1.toFixed(2)}`,
    declined && "declined",
    confidence !== null && `confidence ${confidence.toFixed(2)}`,
    support && (support.length ? `cites id ${support.join(", ")}` : "cites nothing"),
  ];
  return element(
    "div",
    counted ? "answer counted" : "answer",
    element("p", "given", element("b", "", label), counted && element("span", "tag", "▶ counted")),
    pooled(response)?.trim() ? element("p", "text", pooled(response)) : caption("A blank response."),
    caption(facts.filter((fact) => fact).join(" · ")),
  );
}

function probeDetails({ evidence, oracle, closed_book: closedBook, splits }) {
  const numbers = ({ holds }) => holds.map((id) => 1 + evidence.findIndex((each) => each.id === id));
  const split = ({ f1, halves }, at) =>
    element(
      "div",
      "split",
      caption(`${splits.length > 1 ? `Split ${at + 1} of ${splits.length}` : "The probe"}: F1 ${f1.toFixed(2)}`),
      ...halves.map((half) => probeAnswer(`Half with ${evidenceNumbers(numbers(half))}`, half)),
    );
  return [
    probeAnswer("Oracle, with all the evidence", oracle),
    ...splits.map(split),
    closedBook && probeAnswer("Closed book, with none", closedBook),
  ];
}

function evidenceRanks({ evidence }) {
  const found = ({ rank }, at) =>
    badge(
      rank === null
        ? { kind: "bad", words: `evidence ${at + 1} not retrieved` }
        : { kind: "good", words: `evidence ${at + 1} at rank ${rank}` },
    );
  return evidence.length > 0 && element("p", "tally", ...evidence.map(found));
}

/** The response, with each unsupported sentence marked. The page may hold only the start of either. */
function markedResponse(response, { parts }) {
  const pieces = [];
  let done = 0;
  let searched = 0;
  for (const part of parts) {
    const sentence = pooled(part.text).replace(/…$/, "");
    let start = response.indexOf(sentence, searched);
    if (start < 0) {
      const rest = response.slice(searched).replace(/…$/, "").trimStart();
      if (!rest || !sentence.startsWith(rest)) break;
      start = response.indexOf(rest, searched);
    }
    searched = Math.min(start + sentence.length, response.length);
    if (part.verdict !== "unsupported") continue;
    pieces.push(response.slice(done, start), element("mark", "unsupported", response.slice(start, searched)));
    done = searched;
  }
  return element("p", "text", ...pieces, response.slice(done));
}

function sentenceVerdicts({ parts }) {
  const kinds = { supported: "good", unsupported: "bad" };
  const entry = ({ text, verdict, confidence, explanation }) =>
    element(
      "li",
      "",
      badge({ kind: kinds[verdict] ?? "none", words: spaced(verdict) }),
      " ",
      element("bdi", "", pooled(text)),
      typeof confidence === "number" && element("span", "caption", ` confidence ${confidence.toFixed(2)}`),
      pooled(explanation) && element("p", "reason", pooled(explanation)),
    );
  const title = element("summary", "", `The verdict on each sentence (${parts.length})`);
  return parts.length > 0 && element("details", "sentences", title, element("ol", "", ...parts.map(entry)));
}

/** The retrieved chunks in order. One that is the first to have some gold evidence says so. */
function chunkList(chunks, evidence, open) {
  if (!chunks) return caption("No chunks are recorded for this response.");
  if (!chunks.count) return caption("It retrieved nothing.");
  const held = Math.max(chunks.texts.length, chunks.ids.length);
  const entry = (_, at) => {
    const [text, id] = [pooled(chunks.texts[at]), pooled(chunks.ids[at])];
    const has = evidence.flatMap(({ rank }, number) => (rank === at + 1 ? [number + 1] : []));
    const parts = [
      has.length > 0 && badge({ kind: "good", words: evidenceNumbers(has) }),
      id && element("span", "tag", `id ${id}`),
      text && element("bdi", "chunk", text),
    ].flatMap((part) => part && [part, " "]);
    // A long chunk shows its first lines until it is opened.
    return element(
      "li",
      "",
      ...(text?.length > 80 ? [element("details", "", element("summary", "", ...parts))] : parts),
    );
  };
  const list = element(
    "details",
    "chunks",
    element("summary", "", plural(chunks.count, "retrieved chunk")),
    element("ol", "", ...Array.from({ length: held }, entry)),
    held < chunks.count && caption(`These are the first ${held}. traces.parquet has them all.`),
  );
  return Object.assign(list, { open });
}

/** The body of a response's card. `plain` is what stands there without details. */
function explained({ header, columns }, row, plain) {
  const details = pooledJson(columns.$details, row);
  const leftOut = header.details && row % header.items >= header.detailedItems;
  if (!details) return [plain, leftOut && caption("Its details are left out of this page.")];
  if (details.kind === "probe") return probeDetails(details);
  if (details.kind === "other") {
    return [plain, element("details", "", element("summary", "", "Details"), element("pre", "", pooled(details.text)))];
  }
  const chunks = pooledJson(columns.$chunks, row);
  if (details.kind === "parts") {
    const response = columns.response.at(row);
    const marked = response?.trim() ? markedResponse(response, details) : plain;
    return [marked, sentenceVerdicts(details), chunkList(chunks, [], false)];
  }
  // Where nothing is judged, the score is the retriever's alone, and the answer would only mislead.
  const judged = header.checks.length > 0;
  return [judged && plain, evidenceRanks(details), chunkList(chunks, details.evidence, !judged)];
}
