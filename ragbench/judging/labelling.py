"""People's labels in a run: from a response file's `label_column`, and from the labels.json in its folder."""

from collections.abc import Sequence

from ragbench.config import ResponsesConfig
from ragbench.datasets.response_rows import named_choice
from ragbench.datasets.tables.cells import truth
from ragbench.errors import InputError, suggestion
from ragbench.metrics.groups import Group
from ragbench.plan import Plan
from ragbench.plan.evaluations import Evaluation
from ragbench.plan.system_responses import SystemResponses
from ragbench.plan.systems import System
from ragbench.results.labels import RowLabel, load_labels, with_labels, with_saved_labels
from ragbench.tasks import STANCE, Check


class Labelling:
    """Making one checks every label, so that a faulty one stops the run before any model loads."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._saved = load_labels(plan.config.output_dir, plan.tasks)
        # For each label_column: its file, and the check and the choice that each of its values stands for.
        self._columns: dict[tuple[Evaluation, str], tuple[ResponsesConfig, dict[bool | str, tuple[str, str]]]] = {}
        for system in plan.systems:
            for benchmark, values in system.labels.items():
                file = system.config.file_for(benchmark)
                if file and file.label_column and (evaluation := _labelled_evaluation(system, benchmark, file)):
                    checks = self._checks_meant(system, evaluation, file)
                    where = f"system {system.name}: {evaluation}"
                    meanings = {value: _meaning(value, *checks, where) for value in sorted(values, key=str)}
                    self._columns[evaluation, system.name] = file, meanings
        present = {(each.benchmark.name, each.task.name, system.name) for each, system in plan.pairs()}
        for benchmark, task, name in sorted(self._saved.keys() - present):
            plan.note(f"labels.json has labels for {name}, {task} on {benchmark}, which this run lacks. They are kept.")
        judge = plan.config.judge if plan.judges.main else None
        needs_labels = judge and (judge.calibration == "fit" or judge.cascade.agreement is not None)
        if needs_labels and not (self._columns or self._saved):
            raise InputError(
                "judge: `calibration: fit` and `cascade.agreement` need labels. "
                "Give a response file's label_column, or run without them and use `ragbench label`."
            )

    def attach(self, group: Group, responses: SystemResponses) -> Group:
        """The group with its labels. A saved label replaces the column's."""
        if column := self._columns.get((responses.evaluation, responses.system)):
            file, meanings = column
            labels = [
                RowLabel(row, *meanings[value], file.labelled_by, file.labels_random)
                for row, value in enumerate(responses.labels())
                if value is not None
            ]
            group = with_labels(group, labels)
            if file.labels_random:
                self._plan.note(
                    "corrected scores take the rows with a label_column value as a random sample. "
                    "If they were picked in any other way, set labels_random: false."
                )
        return with_saved_labels(group, self._saved)

    def _checks_meant(self, system: System, evaluation: Evaluation, file: ResponsesConfig) -> tuple[Check, list[Check]]:
        """The check that true and false are for, and those whose choices the column may hold."""
        task = evaluation.description
        asked = self._plan.prompts.asks[evaluation]["check"].unique().to_pylist()
        if file.label_check is None:
            return task.check(task.metrics[0].checks[0]), [task.check(name) for name in asked]
        if file.label_check not in asked:
            hint = suggestion(file.label_check, asked)
            raise InputError(f"system {system.name}: {evaluation} has no check {file.label_check}. {hint}")
        return task.check(file.label_check), [task.check(file.label_check)]


def choice_for(check: Check, written: bool | str) -> str | None:
    """The choice that a label names. True and false stand for a check's good and bad choice, if it has just two."""
    if (choice := named_choice(written, check.choices)) is not None:
        return choice
    if (meant := truth(written)) is None:
        return None
    # A check's choices may themselves be words such as yes and no, in either order.
    if any(truth(choice) is not None for choice in check.choices):
        return next((choice for choice in check.choices if truth(choice) == meant), None)
    return check.choices[not meant] if len(check.choices) == 2 else None


def _labelled_evaluation(system: System, benchmark: str, file: ResponsesConfig) -> Evaluation | None:
    """The one that a file's labels are for: `label_task`, or else the benchmark's first judged one."""
    judged = {
        each.task.name: each for each in system.evaluations if each.benchmark.name == benchmark and each.is_judged
    }
    if file.label_task and file.label_task not in judged:
        hint = suggestion(file.label_task, judged)
        raise InputError(f"system {system.name}: label_task {file.label_task} isn't judged here. {hint}")
    return judged[file.label_task] if file.label_task else next(iter(judged.values()), None)


def _meaning(value: bool | str, main: Check, checks: Sequence[Check], where: str) -> tuple[str, str]:
    """A word names its own check, and true and false are for the main one."""
    named = [(check.name, choice) for check in checks if (choice := named_choice(value, check.choices))]
    if len(named) > 1:
        names = " and ".join(check for check, _ in named)
        raise InputError(
            f"{where} has the label {value} in {names}. Set label_check to the one that the column is for."
        )
    if named:
        return named[0]
    if choice := choice_for(main, value):
        return main.name, choice
    if isinstance(value, bool) and main.choices == STANCE.choices:
        # Release 0.1.0 read them as answered and unanswered.
        return main.name, main.choices[not value]
    if isinstance(value, bool):
        raise InputError(f"{where} can't take true or false as a label. Write one of {', '.join(main.choices)}.")
    raise InputError(f"{where} has no label {value}. Set label_task to the task it is for.")
