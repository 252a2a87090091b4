// What a group's items can be filtered by, and which of them pass.

const present = (column) => column?.values().slice(1).sort() ?? [];

/** The options of the verdict filter: a map from each one's name to a predicate on rows. */
function verdictChoices(group) {
  const {
    columns,
    header: { checks, probed, details },
  } = group;
  const choices = new Map();
  const verdicts = checks.flatMap((check) => present(columns[check]).map((verdict) => [check, verdict]));
  const isMain = ([, verdict]) => present(columns.verdict).includes(verdict);
  for (const [check, verdict] of [...verdicts.filter(isMain), ...verdicts.filter((each) => !isMain(each))]) {
    // A word that several checks share, or that is also a status, is named with its check.
    const shared = verdicts.filter(([, other]) => other === verdict).length > 1;
    const name = shared || present(columns.status).includes(verdict) ? `${check}: ${verdict}` : verdict;
    choices.set(
      name,
      columns[check].where((value) => value === verdict),
    );
  }
  const ranksChunks = !choices.size && details === "evidence";
  if (probed.length || ranksChunks) {
    for (const words of ranksChunks ? HIT_OUTCOMES : PROBE_OUTCOMES) {
      choices.set(words, (row) => outcome(group, row).general === words);
    }
  } else if (!choices.size) {
    choices.set(
      "full score",
      columns.score.where((score) => Number(score) >= 1),
    );
    choices.set(
      "part score",
      columns.score.where((score) => Number(score) > 0 && Number(score) < 1),
    );
    choices.set(
      "zero score",
      columns.score.where((score) => Number(score) <= 0),
    );
  }
  for (const status of present(columns.status)) {
    if (status !== "scored")
      choices.set(
        status,
        columns.status.where((value) => value === status),
      );
  }
  const labelled = checks.filter((check) => present(columns[`${check}_label`]).length);
  if (labelled.length) {
    const differs = (verdicts, labels, row) =>
      verdicts.codes[row] && labels.codes[row] && verdicts.at(row) !== labels.at(row);
    choices.set("differs from its label", (row) =>
      labelled.some((check) => differs(columns[check], columns[`${check}_label`], row)),
    );
  }
  return choices;
}

/** The slices, and each key=value pair of them alone, since a benchmark may have a key only together with another. */
const withEachPair = (slices) => [...slices, ...slices.flatMap((slice) => slice.split(","))];

function sliceChoices(columns) {
  return [...new Set(withEachPair(present(columns.slices).flatMap(listOf)))].sort();
}

/** Whether the scores differ, or the probe's scores, or the causes of a miss. A response with no score is left out. */
function systemsDiffer({ header, columns }, item) {
  const rows = header.systems
    .map((_, system) => system * header.items + item)
    .filter((row) => columns.score.codes[row]);
  const compared = ["score", "$cause", ...header.probed].map((name) => columns[name]).filter((column) => column);
  return compared.some(({ codes }) => rows.some((row) => codes[row] !== codes[rows[0]]));
}

/** The items that have a response that passes every filter, the number of such responses, and their predicate. */
function findMatches(group, { system, slice, verdict, cause, refusal, decider, search, differ }) {
  const { header, columns } = group;
  const itemTests = [];
  const rowTests = [];
  if (slice) itemTests.push(columns.slices.where((joined) => withEachPair(listOf(joined)).includes(slice)));
  if (differ) itemTests.push((item) => systemsDiffer(group, item));
  if (system !== null) rowTests.push((row) => Math.floor(row / header.items) === system);
  if (verdict) rowTests.push(group.verdicts.get(verdict));
  if (cause) rowTests.push(columns.$cause.where((value) => value === cause));
  if (refusal) rowTests.push(columns.$refused.where((value) => value === refusal));
  if (decider) rowTests.push(columns.decided_by.where((value) => value === decider));
  if (search) {
    const searching = (...names) => names.map((name) => columns[name].containing(search.toLowerCase()));
    const inItem = searching("item_id", "question", "answers");
    const inRow = searching("response", "explanation", "error");
    rowTests.push((row) => inItem.some((has) => has(row % header.items)) || inRow.some((has) => has(row)));
  }
  const passes = (row) => rowTests.every((test) => test(row));
  const items = [];
  let responses = 0;
  for (let item = 0; item < header.items; item++) {
    if (!itemTests.every((test) => test(item))) continue;
    const before = responses;
    for (let at = 0; at < header.systems.length; at++) if (passes(at * header.items + item)) responses++;
    if (responses > before) items.push(item);
  }
  return { items, responses, passes };
}
