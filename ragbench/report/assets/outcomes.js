// What became of one response, in a word or two, for its badge and for the filters.

const SIGNS = { good: "✓", bad: "✗", part: "◐", none: "–" };
const PROBE_OUTCOMES = ["solved by the probe", "partly solved by the probe", "needed every hop", "wrong"];
const HIT_OUTCOMES = ["hit at rank 1", "later hit", "hit too late", "no hit"];

const spaced = (name) => name?.replaceAll("_", " ") ?? null;
const kindOf = (merit) => (merit >= 1 ? "good" : merit > 0 ? "part" : "bad");

/** `kind` picks the badge's sign and colour, `words` is its text, and `general` is what it is counted under. */
function outcome(group, row) {
  const { header, columns } = group;
  const status = columns.status.at(row);
  if (status !== "scored") return { kind: "none", words: status, general: "not scored" };
  const verdict = spaced(columns.$cause?.at(row)) ?? verdictWords(group, row);
  if (columns.score.at(row) === null) {
    return {
      kind: "none",
      words: verdict ?? (header.checks.length ? "not asked" : "no score"),
      general: verdict ?? "not scored",
    };
  }
  if (header.probed.length) return probeOutcome(...header.probed.map((name) => Number(columns[name].at(row))));
  const score = Number(columns.score.at(row));
  const kind = kindOf(header.lowerIsBetter ? 1 - score : score);
  const words = verdict && header.details === "parts" && kind === "part" ? `partly ${verdict}` : verdict;
  if (words) return { kind, words, general: words };
  const rank = columns.$first_hit?.at(row);
  if (rank === "0") return { kind: "bad", words: "no hit", general: "no hit" };
  // A hit beyond the metric's cut-off scores nothing.
  const when = rank === "1" ? "hit at rank 1" : score > 0 ? "later hit" : "hit too late";
  if (rank) return { kind, words: `first hit at rank ${rank}`, general: when };
  return { kind, words: `score ${score.toFixed(2)}`, general: score >= 1 ? "full" : score > 0 ? "part" : "zero" };
}

function verdictWords({ header, columns }, row) {
  return header.details === "parts" ? spaced(columns.verdict.at(row)) : columns.verdict.at(row);
}

/** A right answer earns a tick only if the halves alone didn't give it. */
function probeOutcome(oracle, probe) {
  const named = (kind, words) => ({ kind, words, general: words });
  if (oracle <= 0) return named("bad", "wrong");
  if (probe >= oracle) return named("bad", "solved by the probe");
  if (probe > 0) return named("part", "partly solved by the probe");
  return named(kindOf(oracle), "needed every hop");
}

const badge = ({ kind, words }) => element("span", `badge ${kind}`, `${SIGNS[kind]} ${words}`);

/** One badge for each kind of outcome among the rows, with its count. */
function tally(group, rows) {
  const outcomes = rows.map((row) => outcome(group, row));
  if (outcomes.length === 1) return outcomes.map(badge);
  return Object.keys(SIGNS).flatMap((kind) => {
    const words = outcomes.filter((each) => each.kind === kind).map((each) => each.general);
    const times = (word) => words.filter((each) => each === word).length;
    return [...new Set(words)].map((word) => badge({ kind, words: `${times(word)} ${word}` }));
  });
}
