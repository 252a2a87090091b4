"""The deciders, which take turns on the verdict table. Each gives, revises or explains verdicts."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ragbench.console import say
from ragbench.errors import ModelError, ModelUnavailableError, RagbenchError, task_code
from ragbench.inference.client import Completed, InferenceClient
from ragbench.inference.models import Model
from ragbench.inference.requests import Requests, Rows
from ragbench.judging.calibration import OFFSETS, Calibrations, add_offsets, calibrate, check_runtime, save_calibrations
from ragbench.judging.cascade import uncertain_rows
from ragbench.judging.prompt_versions import follow_the_store
from ragbench.judging.screen_store import ScreenStore
from ragbench.judging.self_test import Score, SelfTest, calls_the_model
from ragbench.judging.verdicts import Verdicts
from ragbench.metrics.groups import Mask
from ragbench.metrics.intervals import Floats
from ragbench.metrics.screen_errors import ScreenRecord
from ragbench.metrics.self_test_marks import failure_in_words
from ragbench.plan import Plan
from ragbench.plan.judges import is_classifier
from ragbench.plan.prompts import Source
from ragbench.plan.system_responses import SystemResponses
from ragbench.spool import EMPTY
from ragbench.tasks.behaviours import RIGHT_DETAIL
from ragbench.tasks.prompting import explanation_prompt, show_verdict
from ragbench.types import Check

if TYPE_CHECKING:
    from ragbench.judging.screening import Screening

Decider = Callable[[Verdicts], None]


@dataclass(frozen=True)
class Judging:
    """What was learnt about the judges while they decided."""

    self_test: Sequence[Score] = ()
    screens: Sequence[ScreenRecord] = ()


def decide(verdicts: Verdicts, plan: Plan, client: InferenceClient, saved: Calibrations | None) -> Judging:
    """`saved` has the calibrations of the file that the config names."""
    if plan.judges.main is None:
        return Judging()
    models = _Models(plan, client, saved)
    for decider in models.deciders():
        decider(verdicts)
    return Judging([score for scores in models.scores.values() for score in scores], models.screens)


def by_rule(verdicts: Verdicts) -> None:
    """Verdicts that are certain, such as on a blank response, take no model."""
    ruled: list[tuple[int, str, str]] = []
    for responses, span in verdicts.spans.items():
        with task_code(f"a rule of {responses.evaluation.task.name}"):
            ruled += _ruled(responses, verdicts.table[span], span.start)
    if ruled:
        rows, choices, explanations = zip(*ruled, strict=True)
        decided = {"verdict": choices, "explanation": verdicts.spool.add(explanations)}
        verdicts.update(np.array(rows), open=False, decided_by="rule", confidence=1.0, **decided)


def _ruled(responses: SystemResponses, table: pa.Table, first_row: int) -> Iterator[tuple[int, str, str]]:
    """The row, the choice and the explanation of each verdict that a rule gives in one group's rows."""
    checks = {check.name: check for check in responses.evaluation.description.checks}
    rows_by_item: dict[int, list[tuple[int, Check]]] = {}
    for row, (index, name) in enumerate(zip(table["item"].to_pylist(), table["check"].to_pylist(), strict=True)):
        rows_by_item.setdefault(index, []).append((first_row + row, checks[name]))
    for index, (item, response) in enumerate(zip(responses.evaluation.items, responses, strict=True)):
        for row, check in rows_by_item.get(index, ()):
            if check.rule and response and (ruled := check.rule(item, response)):
                choice, explanation = ruled
                if choice not in check.choices:
                    raise ValueError(f"it gave {choice!r}, which is not a choice of {check.name}")
                yield row, choice, explanation


class _Models:
    """The deciders that rest on the judges or the fallback."""

    def __init__(self, plan: Plan, client: InferenceClient, saved: Calibrations | None) -> None:
        assert plan.judges.main is not None and plan.config.judge is not None
        self._plan, self._client, self._saved = plan, client, saved
        self._judges, self._main, self._config = plan.judges, plan.judges.main, plan.config.judge
        to_judge = plan.judges.fallback is None or self._config.cascade.to == "reasoned"
        self._has_second_pass = self._config.mode == "cascade" and to_judge
        self._explains = self._config.explain != "none"
        # Why the main judge couldn't run its first pass, and the names of the judges that are lost for later ones.
        self._unavailable: ModelUnavailableError | None = None
        self._lost: set[str] = set()
        # Each judge, with the rows on which its reply was no verdict.
        self._unreadable: list[tuple[Model, Rows]] = []
        # On the self-test, by the judge's name.
        self.scores: dict[str, list[Score]] = {}
        self.screens: list[ScreenRecord] = []
        self._wants_offsets = self._config.calibration == OFFSETS
        self._offsets: dict[tuple[str, Source], Floats] = {}

    def deciders(self) -> list[Decider]:
        config = self._config
        in_use: dict[Decider, object] = {
            by_rule: True,
            self.by_judges: True,
            self.by_offsets if self._wants_offsets else self.by_calibration: config.calibration,
            self.reopen_uncertain: config.mode == "cascade",
            self.by_second_pass: self._has_second_pass,
            self.by_fallback: config.fallback,
            self.store_unreadable: True,
            self.explain: self._explains,
        }
        return [decider for decider, used in in_use.items() if used]

    def by_judges(self, verdicts: Verdicts) -> None:
        """The models of single checks come first. The main judge takes the other checks, and what those left open."""
        follow_the_store(verdicts, self._plan, self._client)
        if self._saved and self._config.calibration:
            auto = [model for model in self._judges.in_turn if model.config.engine == "auto"]
            check_runtime(self._config.calibration, lambda: set().union(*map(self._client.runtimes, auto)))
        for model in self._judges.in_turn:
            self._first_pass(model, verdicts)

    def _first_pass(self, model: Model, verdicts: Verdicts) -> None:
        rows = verdicts.open_rows_for(model)
        requests = self._judges.as_asked(model, verdicts.requests(rows))
        found = self._client.look_up(model, requests)
        stopped = self._self_test(model, requests, len(found.lacking))
        left = rows
        if self._config.screen and not stopped:
            # scikit-learn takes a second to import, which a run with no screen is spared.
            from ragbench.judging.screening import Screening

            store = ScreenStore(self._client, model, self._config, self._saved)
            screening = Screening(self._plan, verdicts, model, store, rows, requests, found)
            stopped = self._by_screen(screening, model, verdicts)
            left = screening.left_for_the_judge()
            requests = self._judges.as_asked(model, verdicts.requests(left))
            found = self._client.look_up(model, requests)
        again = (self._has_second_pass or self._explains) and not is_classifier(model.config)
        completed = self._client.complete(
            model, requests, found=found, keep_loaded=again, stopped=stopped, hard=len(left) < len(rows)
        )
        self._record_first(verdicts, left, completed, model)
        if is_classifier(model.config) and not self._judges.has_next_decider(model):
            self._note_unchecked_questions(verdicts, rows)

    def _record_first(self, verdicts: Verdicts, rows: Rows, completed: Completed, model: Model) -> None:
        if isinstance(completed.stopped, ModelUnavailableError) and self._judges.fallback and model is self._main:
            self._unavailable = completed.stopped
            self._lost.add(model.name)
        elif completed.stopped:
            raise completed.stopped
        verdicts.record(rows, completed.table, model, first_pass=True)
        self._unreadable.append((model, rows[_gave_no_verdict(completed.table)]))

    def _by_screen(self, screening: "Screening", model: Model, verdicts: Verdicts) -> ModelError | None:
        """The judge takes the screen's samples, and the screen what they prove. Why the judge stopped, if it did."""
        after_first = False
        while len(rows := screening.wanted()):
            say(f"{model}: a sample for the screen comes first")
            requests = self._judges.as_asked(model, verdicts.requests(rows))
            completed = self._client.complete(model, requests, keep_loaded=True, hard=after_first)
            self._record_first(verdicts, rows, completed, model)
            if completed.stopped:
                self.screens += (each for each in screening.decide() if each.decided)
                return completed.stopped
            screening.learn(self._as_they_will_stand(verdicts))
            after_first = True
        self.screens += screening.decide()
        return None

    def _as_they_will_stand(self, verdicts: Verdicts) -> Verdicts:
        """A copy that is calibrated, and in which a verdict is open if a cascade will want a second one."""
        final = copy(verdicts)
        if self._wants_offsets:
            for model, source, rows in self._offset_rows(final):
                if len(rows) and (model.name, source) in self._offsets:
                    add_offsets(final, rows, source.check, self._offsets[model.name, source])
        elif self._saved:
            calibrate(final, self._saved, note=lambda _: None)
        if self._config.mode == "cascade":
            final.update(np.flatnonzero(final.confidences() < self._config.cascade.threshold), open=True)
        return final

    def _self_test(self, model: Model, requests: Requests, to_make: int, mode: str | None = None) -> ModelError | None:
        """Test the model on those prompts of its requests that it hasn't been tested on. Why it stopped, if so."""
        if self._config.self_test == "skip":
            return None
        test = SelfTest(self._plan, model, requests.prompt, self.scores.setdefault(model.name, []))
        if not test.cases:
            return None
        cases = test.requests.in_mode(mode) if mode else test.requests
        if calls := calls_the_model(self._config, to_make):
            found = self._client.look_up(model, cases)
            if len(found.lacking):
                say(f"{model}: a self-test on {len(cases)} cases comes first")
            completed = self._client.complete(model, cases, found=found, upcoming=max(to_make, 1))
            if completed.stopped:
                return completed.stopped
            table, unreadable = completed.table, np.flatnonzero(_gave_no_verdict(completed.table))
            errors = table["error"].take(unreadable).to_pylist()
            self._client.store_unreadable(model, cases.take(unreadable), errors)
        else:
            table = self._client.stored(model, cases)
        if self._wants_offsets:
            self._offsets |= {(model.name, source): offsets for source, offsets in test.offsets(table)}
        scores = list(test.scores(table))
        self.scores[model.name] += scores
        if calls and (untested := {case.ask.prompt for case in test.cases} - {score.prompt for score in scores}):
            self._plan.note(f"{model} has no self-test on {', '.join(sorted(untested))}: most of its requests failed.")
        failures = [failure_in_words(asdict(score)) for score in scores if not score.passed]
        if failures and self._config.self_test == "stop":
            raise RagbenchError(
                f"{'. '.join(failures)}. `ragbench check-judge` lists the cases that it gets wrong. Choose another "
                "judge, or go on with its figures marked: --set judge.self_test=warn"
            )
        for failure in failures:
            self._plan.note(f"{failure}. Don't rely on the figures that are marked.")
        return None

    def _note_unchecked_questions(self, verdicts: Verdicts, rows: Rows) -> None:
        prompts = [at for at, use in enumerate(self._plan.prompts.uses) if use.category == "underspecified"]
        underspecified = np.isin(verdicts.take("prompt", rows).to_numpy(), prompts)
        if (underspecified & verdicts.equals("verdict", "acceptable")[rows]).any():
            self._plan.note(f"{RIGHT_DETAIL}, so it accepts any request for detail on an underspecified query.")

    def by_calibration(self, verdicts: Verdicts) -> None:
        used = calibrate(verdicts, self._saved, self._plan.note)
        if used and self._saved is None:
            usages = (self._client.usage[model.role, model.name] for model in self._judges.in_turn)
            runtimes = sorted({runtime for usage in usages for runtime in usage.runtimes})
            save_calibrations(self._plan.config.output_dir, used, self._judges.fingerprints(), runtimes)

    def by_offsets(self, verdicts: Verdicts) -> None:
        """The classifier is left as it is, since its leanings are meant."""
        if not self._language_models():
            self._plan.note("calibration: offsets does nothing here, since the classifier gets none.")
        for model, source, rows in self._offset_rows(verdicts):
            if len(rows) and (model.name, source) in self._offsets:
                changed = add_offsets(verdicts, rows, source.check, self._offsets[model.name, source])
                say(f"{model}: offsets changed {changed:,} of {len(rows):,} verdicts on {source.name}")
            else:
                self._plan.note(f"{source.name} has no offsets: they take a built-in check, and probabilities.")

    def _offset_rows(self, verdicts: Verdicts) -> Iterator[tuple[Model, Source, Rows]]:
        """Each judge and prompt, with those of its verdicts that have probabilities."""
        uses, prompts = self._plan.prompts.uses, verdicts.table["prompt"].to_numpy()
        for model in self._language_models():
            decided = verdicts.decided_by(model) & self._judges.prompts_of(model, as_first=True)[prompts]
            for source in dict.fromkeys(uses[at].source for at in np.unique(prompts[decided])):
                own = self._plan.prompts.come_from(source)[prompts]
                yield model, source, np.flatnonzero(decided & own & verdicts.has("probabilities"))

    def reopen_uncertain(self, verdicts: Verdicts) -> None:
        """They keep their verdicts until a later decider gives another."""
        verdicts.update(uncertain_rows(verdicts, self._config.cascade, self._plan.note), open=True)

    def by_second_pass(self, verdicts: Verdicts) -> None:
        """Each judge looks at its uncertain verdicts again, and reasons first. The classifier's go to the main one."""
        waiting = verdicts.equals("open", True) & verdicts.has("verdict")
        for model in self._language_models():
            rows = np.flatnonzero(waiting if model is self._main else waiting & verdicts.decided_by(model))
            if len(rows) and model.name not in self._lost:
                requests = verdicts.requests(rows).in_mode("reasoned")
                found = self._client.look_up(model, requests)
                # The classifier's checks may reach the main judge only now.
                taken_over = requests.take(np.flatnonzero(~verdicts.decided_by(model)[rows]))
                stopped = self._self_test(model, taken_over, len(found.lacking), "reasoned")
                completed = self._client.complete(
                    model, requests, found=found, keep_loaded=self._explains, stopped=stopped
                )
                self._record_again(verdicts, rows, completed, model)
                self._lost |= {model.name} if completed.stopped else set()
            verdicts.update(rows, open=False, had_second_pass=True)
            waiting[rows] = False
        if not self._explains:
            self._client.release()

    def by_fallback(self, verdicts: Verdicts) -> None:
        """Rows with no verdict come first, and then the uncertain ones, least confident first."""
        fallback, config = self._judges.fallback, self._config.fallback
        assert fallback is not None and config is not None
        rows, limit = verdicts.open_rows(), config.max_requests
        if not len(rows):
            return
        uncertain = verdicts.has("verdict")[rows]
        failed, rows = rows[~uncertain], rows[np.lexsort((verdicts.confidences()[rows], uncertain))]
        requests = verdicts.requests(rows).in_mode(config.mode)
        found = self._client.look_up(fallback, requests)
        if self._unavailable:
            needed = int((found.first[found.lacking] < len(failed)).sum())
            if limit is not None and needed > limit:
                raise RagbenchError(
                    f"{self._unavailable} The fallback would need {needed:,} requests, and max_requests is {limit:,}."
                )
            self._plan.note(
                f"{self._unavailable} THE FALLBACK, {config.model}, JUDGES {len(failed):,} ITEMS IN ITS PLACE."
            )
        # Stored verdicts count towards a cascade's share of the limit, or each rerun would escalate further.
        if limit is not None and (beyond := (found.distinct >= limit) & (np.arange(len(rows)) >= len(failed))).any():
            self._plan.note(f"cascade: {beyond.sum():,} uncertain verdicts stand, since max_requests is {limit:,}.")
            rows, requests = rows[~beyond], requests.take(np.flatnonzero(~beyond))
            found = self._client.look_up(fallback, requests)
        completed = self._client.complete(fallback, requests, found=found, budget=limit)
        self._record_again(verdicts, rows, completed, fallback)

    def store_unreadable(self, verdicts: Verdicts) -> None:
        """Where a later decider has stood in for a judge, a rerun needn't load that judge to try again."""
        for model, rows in self._unreadable:
            if len(rows := rows[verdicts.has("verdict")[rows]]) and not (self._unavailable and model is self._main):
                requests = self._judges.as_asked(model, verdicts.requests(rows))
                self._client.store_unreadable(model, requests, verdicts.take("error", rows).to_pylist())

    def explain(self, verdicts: Verdicts) -> None:
        """Each judge gives a reason for those of its verdicts that have none. No verdict changes."""
        wanted = verdicts.equals("explanation", EMPTY) & ~verdicts.equals("had_second_pass", True)
        for _, check, rows in verdicts.checks if self._config.explain == "failures" else ():
            wanted[rows] &= ~verdicts.equals("verdict", check.choices[0])[rows] & (not check.neutral)
        for model in self._language_models():
            rows = np.flatnonzero(wanted & verdicts.decided_by(model))
            if len(rows) and model.name not in self._lost:
                requests = verdicts.requests(rows).in_mode("direct").with_prompts(explanation_prompt)
                given = verdicts.take("verdict", rows).to_pylist()
                pairs = zip(verdicts.spool.each(requests.suffix), given, strict=True)
                suffix = verdicts.spool.add(shown + show_verdict(verdict) for shown, verdict in pairs)
                completed = self._client.complete(model, replace(requests, suffix=suffix.to_numpy()))
                self._check_stopped(completed)
                verdicts.update(rows, explanation=completed.table["text"])
        self._client.release()

    def _language_models(self) -> list[Model]:
        return [model for model in self._judges.in_turn if not is_classifier(model.config)]

    def _record_again(self, verdicts: Verdicts, rows: Rows, completed: Completed, model: Model) -> None:
        self._check_stopped(completed)
        verdicts.record(rows, completed.table, model)
        if standing := int((verdicts.equals("open", True) & verdicts.has("verdict"))[rows].sum()):
            self._plan.note(f"cascade: {standing:,} uncertain verdicts stand, since no second verdict came for them.")

    def _check_stopped(self, completed: Completed) -> None:
        """After a good first pass, a model that can't be loaded costs only what it would have added."""
        if isinstance(completed.stopped, ModelUnavailableError) and not self._unavailable:
            self._plan.note(str(completed.stopped))
        elif completed.stopped:
            raise completed.stopped


def _gave_no_verdict(completions: pa.Table) -> Mask:
    return np.asarray(pc.equal(completions["failure"], "no_verdict").fill_null(False).to_numpy(), dtype=bool)
