"""Whether the nodes that a model's replicas would land on can run it: GPUs, engine, weights and chat template."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ragbench.commands.doctor.findings import Findings, Status
from ragbench.commands.doctor.survey import Survey, describe_need, name_nodes
from ragbench.config import ModelConfig
from ragbench.engines import engine_name, is_local
from ragbench.engines.tokenizer import check_template
from ragbench.engines.weights import pin_weights
from ragbench.errors import InputError, ModelError
from ragbench.inference.models import Model
from ragbench.inference.ray.capacity import nearest_type
from ragbench.inference.ray.cluster import Node
from ragbench.inference.ray.nodes import Install, Need, NoAnswer, call_on
from ragbench.plan.judges import is_classifier
from ragbench.types import Prompt

OLDEST_VLLM = (0, 32)
# The oldest NVIDIA driver for each major release of CUDA.
_DRIVERS = {12: 525, 13: 580}

# A status, what is wrong on a node, and the remedy.
_Fault = tuple[Status, str, str]


class _Files(NamedTuple):
    """What a node found in a model's files."""

    fault: _Fault | None = None
    # A few words on how the model replies.
    template: str = ""
    # The fingerprint of its folder. None for a model from the hub.
    fingerprint: str | None = None


def check_placement(
    model: Model, prompts: Sequence[Prompt], variables: Sequence[str], survey: Survey, findings: Findings
) -> str | None:
    """Why the model isn't worth loading, or None if it is."""
    need = survey.need(model.config)
    fitting = [node for node in survey.nodes if need.fits(node)]
    if not fitting:
        _report_no_node(str(model), need, survey, findings)
        return "no node can hold it"
    _check_replicas(model, need, fitting, survey, findings)
    usable = {node: install for node in fitting if (install := survey.installs[node])}
    if not usable:
        return "every node that could hold it has failed its check"
    if not is_local(model.config):
        return None
    faults = {node: list(_faults(model, need, install)) for node, install in usable.items()}
    _report(model, faults, findings)
    usable = {node: each for node, each in usable.items() if all(status != "FAIL" for status, *_ in faults[node])}
    if not usable:
        return "no node that could hold it can run it"
    may_use_gpu = model.config.gpus is None and engine_name(model.config) not in ("vllm", "classifier")
    if not need.gpus and survey.may_grow and may_use_gpu:
        remedy = "For a GPU, set max_gpus, or gpus: 1. For the CPU, set gpus: 0."
        findings.add("warn", str(model), "it runs on the CPU, since the cluster has no GPU yet.", remedy)
    engines = " or ".join(sorted({_engine(model.config, need, install) for install in usable.values()}))
    findings.add("ok", str(model), f"{engines} with {describe_need(need)} a replica, on {name_nodes(usable)}")
    if is_classifier(model.config):
        return None  # It has no chat template, and checks its own files when it loads.
    return _check_files(model, need, prompts, variables, usable, survey, findings)


def check_room(subject: str, config: ModelConfig, survey: Survey, findings: Findings) -> None:
    """For a model that has failed an earlier check. No node is started for it, so one that may come isn't missed."""
    need = survey.need(config)
    if not (survey.may_grow or any(map(need.fits, survey.nodes))):
        _report_no_node(subject, need, survey, findings)


def _report_no_node(subject: str, need: Need, survey: Survey, findings: Findings) -> None:
    problem, remedy = _no_node(need, survey)
    if need.accelerator_type:
        remedy += nearest_type(need.accelerator_type, survey.accelerator_types)
    findings.add("FAIL", subject, problem, remedy)


def _no_node(need: Need, survey: Survey) -> tuple[str, str]:
    wanted = f"a replica needs {describe_need(need)} on one node"
    kinds = survey.accelerator_types
    most = max(node.gpus for node in survey.nodes)
    if survey.may_grow:
        remedy = "Check that the autoscaler has such a node type and the quota for it, or raise gpu_wait_s."
        if need.accelerator_type and kinds:
            remedy += f" The GPUs so far are of type {', '.join(kinds)}."
        return f"{wanted}, and none came within {survey.gpu_wait_s:g} s.", remedy
    if not need.gpus:
        return f"{wanted}, and no node has one.", "Start a worker. If the cluster autoscales, set max_gpus."
    if not most and survey.is_embedded:
        return f"{wanted}, and this machine has none.", "Use engine: transformers or openai, or join a cluster."
    if not most:
        return f"{wanted}, and no node has a GPU.", "Start a GPU worker. If the cluster autoscales, set max_gpus."
    if need.accelerator_type and need.accelerator_type not in kinds:
        has = f"the cluster has {', '.join(kinds)}" if kinds else "Ray knows the type of none of the cluster's"
        return f"{wanted}, and {has}.", "Correct accelerator_type, or leave it out."
    most = max(node.gpus for node in survey.nodes if Need(0, 0, need.accelerator_type).fits(node))
    return f"{wanted}, and the largest has {most:g}.", "Lower tensor_parallel or gpus, or add a larger node."


def _check_replicas(model: Model, need: Need, fitting: Sequence[Node], survey: Survey, findings: Findings) -> None:
    wanted = model.config.replicas or 1
    if not (need.gpus or need.cpus) or (survey.may_grow and not (need.gpus and survey.max_gpus)):
        return
    room = survey.room_for(need)
    if wanted > room:
        message = f"replicas is {wanted}, and the cluster has room for {room} with {describe_need(need)} each."
        findings.add("warn", str(model), message, "Lower replicas, or leave it out to fill the cluster.")


def _engine(config: ModelConfig, need: Need, install: Install) -> str:
    """For `auto`, the one that this node would pick."""
    if config.engine != "auto":
        return config.engine
    vllm = install.packages.get("vllm")
    return "vllm" if vllm and (need.gpus or "cpu" in vllm) else "transformers"


def _faults(model: Model, need: Need, install: Install) -> Iterator[_Fault]:
    config, packages = model.config, install.packages
    engine = _engine(config, need, install)
    needed = {"vllm": "vLLM"} if engine == "vllm" else {"transformers": "Transformers", "torch": "torch"}
    if lacking := [title for name, title in needed.items() if name not in packages]:
        if config.engine == "auto":
            engine, lacking = "vllm" if need.gpus else engine, ["vLLM"] * bool(need.gpus) + lacking
        yield "FAIL", f"{' and '.join(lacking)} {'are' if lacking[1:] else 'is'}n't installed", _install(engine)
        return
    if engine == "vllm":
        if () < _release(packages["vllm"]) < OLDEST_VLLM:
            oldest = ".".join(map(str, OLDEST_VLLM))
            yield "FAIL", f"vLLM {packages['vllm']} is older than {oldest}, the oldest that works", _install(engine)
        if not need.gpus and "cpu" not in packages["vllm"]:
            yield "FAIL", "vLLM is built for GPUs, and the model reserves none", "Set gpus: 1."
    if need.gpus:
        yield from _gpu_faults(config, engine, install)


def _gpu_faults(config: ModelConfig, engine: str, install: Install) -> Iterator[_Fault]:
    """None of these stops the load, which has the last word: the GPU may be another maker's, for one."""
    if config.engine == "auto" and engine != "vllm":
        yield "warn", "vLLM isn't installed, so engine: auto takes the much slower Transformers", _install("vllm")
    if any("cpu" in install.packages.get(name, "") for name in {"torch", engine}):
        yield "warn", "a build for the CPU is installed, which leaves the GPU idle", _install(engine)
    if not install.cards:
        remedy = "Check the NVIDIA driver, and that the container is given the GPUs."
        yield "warn", f"the GPU's memory and driver are unknown, since {install.cards_error}", remedy
    elif install.cuda and _release(driver := install.cards[0].driver)[0] < _DRIVERS.get(_release(install.cuda)[0], 0):
        least = _DRIVERS[_release(install.cuda)[0]]
        remedy = f"Update the driver to {least} or later, or install builds for an older CUDA."
        yield "warn", f"NVIDIA driver {driver} is too old for torch's CUDA {install.cuda}", remedy


def _install(extra: str) -> str:
    return f"Install ragbench[{extra}] there."


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _report(model: Model, faults: dict[Node, list[_Fault]], findings: Findings) -> None:
    alike = defaultdict(list)
    for node, found in faults.items():
        for fault in found:
            alike[fault].append(node)
    for (status, problem, remedy), nodes in alike.items():
        findings.add(status, str(model), f"on {name_nodes(nodes)}, {problem.rstrip('.')}.", remedy)


def _check_files(
    model: Model,
    need: Need,
    prompts: Sequence[Prompt],
    variables: Sequence[str],
    usable: dict[Node, Install],
    survey: Survey,
    findings: Findings,
) -> str | None:
    """Each node reads the model's files itself: the driver may have neither them nor Transformers."""
    releases = {(each.packages.get("vllm"), each.packages.get("transformers")) for each in usable.values()}
    if len(releases) > 1:
        message = "its nodes have different releases of vLLM or Transformers, so a result may depend on the node."
        findings.add("warn", str(model), message, "Install the same on every worker.")
    config = model.config
    is_folder = config.model.startswith(("/", "~", ".")) or Path(config.model).is_dir()
    arguments = {
        node: (config.model_copy(update={"engine": _engine(config, need, install)}), is_folder, model.revision, prompts)
        for node, install in usable.items()
    }
    remedy = "Check that the node can read the model's folder or reach the hub, with HF_TOKEN if it is gated."
    found = {
        node: _Files(("FAIL", f"its tokenizer can't be loaded: {each.reason}", remedy))
        if isinstance(each, NoAnswer)
        else each
        for node, each in call_on(arguments, _read_files, variables, survey.answer_s).items()
    }
    _report(model, {node: [each.fault] for node, each in found.items() if each.fault}, findings)
    good = {node: each for node, each in found.items() if not each.fault}
    if not good:
        return "no node can use its files"
    copies = defaultdict(list)
    for node, each in good.items():
        copies[each.fingerprint].append(node)
    if len(copies) > 1:
        message = f"its folder's content differs between {' and '.join(map(name_nodes, copies.values()))}."
        findings.add("FAIL", str(model), message, "Copy the same files to every worker, or use a shared volume.")
    findings.add("ok", str(model), f"its chat template works: {next(iter(good.values())).template}")
    return None


def _read_files(config: ModelConfig, is_folder: bool, revision: str | None, prompts: Sequence[Prompt]) -> _Files:
    """Runs on a node."""
    remedy = "Put the whole model at the same absolute path on every worker, or on a volume that they share."
    if is_folder and not Path(config.model).expanduser().is_dir():
        return _Files(("FAIL", f"there is no folder {config.model}", remedy))
    try:
        fingerprint = pin_weights(config) if is_folder else None
        return _Files(None, check_template(config, revision, prompts), fingerprint)
    except InputError as error:
        return _Files(("FAIL", str(error), remedy))
    except ModelError as error:
        remedy = "Use an instruction-tuned model, or a copy of its folder with a working chat_template.jinja."
        return _Files(("FAIL", f"its chat template can't be used: {error}", remedy))
