"""How long the full run would take, from the speed of each model's trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from ragbench.commands.doctor.findings import Findings, counted
from ragbench.commands.doctor.samples import Sample
from ragbench.commands.doctor.survey import Survey
from ragbench.commands.doctor.trial import Trial, runs_on_cluster
from ragbench.config import Config
from ragbench.engines import engine_name, is_local, openai
from ragbench.inference import function
from ragbench.inference.ray.sizing import API_MODELS_AT_ONCE, size_pool

_CONCURRENCY = {"openai": openai.DEFAULT_CONCURRENCY, "function": function.DEFAULT_CONCURRENCY}
# A round that is so much faster than the one before it, for each request, didn't fill the engine's batch.
_STILL_RISING = 1.25
# A narrower range would claim more precision than one start and a few requests give.
_WORTH_A_RANGE = 1.5


@dataclass(frozen=True)
class Estimate:
    least_s: float
    most_s: float
    # What it occupies (the GPUs, the CPU or a process), and its share of that. Systems that fit side by side run so.
    resource: str = "process"
    share: float = 0
    # What the figures rest on, as sentences.
    grounds: Sequence[str] = ()
    # Whether the trial didn't show the model's top speed, so that only `most_s` means anything.
    may_be_faster: bool = False


def describe_speed(trial: Trial) -> str:
    last, singles = trial.timed[-1], [each.seconds for each in trial.timed if each.requests == 1]
    parts = [f"{fmean(singles):.2f} s for a request alone"] if singles else []
    if last.requests > 1:
        parts.append(f"{_figure(last.requests / last.seconds)} requests a second with {last.requests:,} at once")
    read, written = _tokens(trial)
    tokens = f", at {read:,.0f} prompt and {written:,.0f} reply tokens a request" if read else ""
    return f"Speed of one replica: {', and '.join(parts)}{tokens}."


def estimate_model(trial: Trial, sample: Sample, survey: Survey) -> Estimate:
    """Between the speed that was measured and, for an API or a function, what its concurrency and limits allow."""
    model, config, count = trial.model, trial.model.config, sample.to_make or 0
    if not count:
        return Estimate(0, 0)
    need, last = survey.need(config), trial.timed[-1]
    replicas = size_pool(config, count, survey.gpus, survey.most_gpus, 1).most
    if need.gpus or (need.cpus and not survey.may_grow):
        replicas = max(1, min(replicas, survey.room_for(need)))
    slowest = fastest = last.requests / last.seconds
    may_be_faster = False
    if runs_on_cluster(model):
        slowest = fastest = slowest * replicas
        grounds = [_about_replicas(replicas, need.gpus * replicas > survey.gpus)]
        if may_be_faster := count > last.requests and _is_still_rising(trial):
            grounds.append(f"A batch of {counted(last.requests, 'request')} may not have filled the engine.")
    elif capacity := config.concurrency or _CONCURRENCY.get(engine_name(config)):
        at_once = min(capacity * replicas, count)
        singles = [each.seconds for each in trial.timed if each.requests == 1]
        fastest = max(slowest, at_once / fmean(singles))
        grounds = [
            f"The shorter time holds if it answers {at_once:,} at once as fast as one alone, and the longer if it "
            "gets no faster than was measured."
        ]
    else:
        grounds = ["That is at the measured speed. It takes less if the engine is faster with more at once."]
        may_be_faster = True
    tokens = sum(_tokens(trial))
    limits = {
        "requests_per_minute": config.requests_per_minute,
        "tokens_per_minute": config.tokens_per_minute / tokens if config.tokens_per_minute and tokens else None,
    }
    for name, a_minute in limits.items():
        if engine_name(config) == "openai" and a_minute and a_minute / 60 < fastest:
            fastest, slowest = a_minute / 60, min(slowest, a_minute / 60)
            grounds = [f"{name} allows {_figure(fastest)} requests a second at most."]
            if name == "tokens_per_minute":
                grounds.append("It takes longer where a request counts with its limit on tokens, and not its reply.")
    if engine_name(config) == "openai" and not (config.requests_per_minute or config.tokens_per_minute):
        grounds.append("A provider's rate limit, which a few requests don't reach, would make it longer.")
    start_s, resource = trial.start_s or 0, "gpus" if need.gpus else "cpu" if is_local(config) else "process"
    shares = {"gpus": need.gpus * replicas / max(survey.most_gpus, 1), "cpu": 1, "process": 1 / API_MODELS_AT_ONCE}
    least_s, most_s = start_s + count / fastest, start_s + count / slowest
    return Estimate(least_s, most_s, resource, shares[resource], grounds, may_be_faster)


def report_estimate(
    tried: Sequence[tuple[Trial, Sample]], untried: Sequence[str], config: Config, survey: Survey, findings: Findings
) -> None:
    """`untried` names the models whose speed is unknown."""
    systems, judging, uncounted = list[Estimate](), list[Estimate](), "Reading"
    for trial, sample in tried:
        model = trial.model
        if model.role == "fallback":
            findings.line(f"  {model}: not counted, since it takes only what the judge leaves.")
            continue
        estimate = estimate_model(trial, sample, survey)
        (systems if model.role == "system" else judging).append(estimate)
        work = f"{'up to ' * bool(sample.awaited)}{counted(sample.to_make or 0, 'request')} to make"
        time = f", in {_span(estimate)}{_cost(trial, sample)}" if sample.to_make else ""
        findings.line(f"  {model}: {work}{f' ({sample.stored:,} more are stored)' * bool(sample.stored)}{time}")
        for sentence in estimate.grounds:
            findings.detail(sentence)
        if model.role == "judge" and sample.leaves_out:
            findings.detail(f"It has more to judge from {', '.join(sample.leaves_out)}, which is not counted.")
        judge = config.judge if model.role == "judge" else None
        if judge and (judge.mode == "cascade" or judge.explain != "none"):
            findings.detail("Its second pass, for a cascade or explanations, depends on its first and is not counted.")
            uncounted = "The judge's second pass, reading"
    if untried:
        findings.line(f"  In all: unknown, for want of the speed of {', '.join(untried)}.")
        return
    least = _side_by_side(systems, [each.least_s for each in systems]) + sum(each.least_s for each in judging)
    most = _side_by_side(systems, [each.most_s for each in systems]) + sum(each.most_s for each in judging)
    whole = Estimate(least, most, may_be_faster=any(each.may_be_faster for each in (*systems, *judging)))
    total = f"{_span(whole)} for loading and model calls" if most else "no model calls"
    findings.line(f"  In all: {total}. {uncounted} inputs and writing results come on top.")
    if most < sum(each.most_s for each in (*systems, *judging)) - 1:
        findings.detail("That is less than the sum, since systems run side by side.")


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{_figure(seconds / 60)} min" if seconds < 100 * 60 else f"{_figure(seconds / 3600)} h"


def _about_replicas(replicas: int, must_grow: bool) -> str:
    if replicas == 1:
        return "That is with one replica, at the measured speed."
    growth = ", once the cluster has grown" if must_grow else ""
    return f"That is with {replicas:,} replicas that are each as fast as the one measured{growth}."


def _is_still_rising(trial: Trial) -> bool:
    rates = [each.requests / each.seconds for each in trial.timed]
    return len(rates) < 2 or rates[-1] > _STILL_RISING * rates[-2]


def _side_by_side(systems: Sequence[Estimate], seconds: Sequence[float]) -> float:
    """No less than the slowest system takes, nor than the work on any one resource adds up to."""
    totals = dict.fromkeys((each.resource for each in systems), 0.0)
    for system, own in zip(systems, seconds, strict=True):
        totals[system.resource] += own * system.share
    return max([*seconds, *totals.values()], default=0)


def _tokens(trial: Trial) -> tuple[float, float]:
    """The mean of a request's prompt and reply. The first request is the longest, so it counts only alone."""
    typical = trial.succeeded[1:] or trial.succeeded
    return fmean(each["prompt_tokens"] for each in typical), fmean(each["completion_tokens"] for each in typical)


def _cost(trial: Trial, sample: Sample) -> str:
    prices, count, (read, written) = trial.model.config.prices, sample.to_make or 0, _tokens(trial)
    if not (prices and read):
        return ""
    return f", for about {_figure(prices.of(round(count * read), round(count * written)))} at its prices"


def _span(estimate: Estimate) -> str:
    least, most = duration(estimate.least_s), duration(estimate.most_s)
    if estimate.may_be_faster:
        return f"about {most} or less"
    is_narrow = least == most or estimate.most_s < _WORTH_A_RANGE * estimate.least_s
    return f"about {most}" if is_narrow else f"{least} to {most}"


def _figure(value: float) -> str:
    """To two significant digits, which is more than a few requests can tell."""
    return f"{float(f'{value:.2g}'):,.10g}"
