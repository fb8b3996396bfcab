"""The results file: the model, the tasks and their groups, and the harness's own figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from itemlens.lazy import cached_property
from itemlens.readers.fields import (
    count,
    dig,
    finite,
    many,
    mapping,
    moment,
    present,
    shared_start,
    text,
    texts,
)
from itemlens.schema import Metric, Reported, Run

_MODEL_ARGUMENTS = ("pretrained", "model", "model_name", "path", "engine")
_SETTINGS = ("revision", "peft", "delta", "dtype", "load_in_4bit", "load_in_8bit", "enable_thinking")
_SAMPLING = ("temperature", "top_p", "max_gen_toks", "reasoning_effort")
_CONFIG = ("model_source", "lm_eval_version", "git_hash", "system_instruction", "fewshot_as_multiturn")
_NOT_METRICS = ("alias", "name", "sample_len", "sample_count", "samples", " ")
UNSCORED_METRIC = "bypass"

Figures = dict[tuple[str, str], tuple[float | None, float | None]]
"""The score and its standard error, for each metric and filter."""


def metric_name(metric: str, filter: str) -> str:
    return metric if filter == "none" else f"{metric},{filter}"


@dataclass
class Task:
    name: str
    benchmark: str
    subset: str | None = None
    config: dict[str, Any] = field(default_factory=dict)
    figures: Figures = field(default_factory=dict)
    expected: int | None = None

    @cached_property
    def filters(self) -> list[str]:
        """In the order in which their rows are written. Empty if there is no results file."""
        listed = [name for each in many(self.config.get("filter_list")) if (name := text(dig(each, "name")))]
        return listed or list(dict.fromkeys(filter for _, filter in self.figures))

    @cached_property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(metric for metric, _ in self.figures))

    def declared(self, metric: str) -> dict[str, Any]:
        return next(
            (each for each in many(self.config.get("metric_list")) if dig(each, "metric") == metric), {}
        )


class Results:
    def __init__(self, document: dict[str, Any], stamp: str | None) -> None:
        self.document = document
        self._stamp = stamp
        self._arguments = _arguments(dig(document, "config", "model_args"))
        named = (document.get("model_name"), *map(self._arguments.get, _MODEL_ARGUMENTS))
        self.model = next((name for name in named if name and isinstance(name, str)), None)
        self._children = self._groups()
        self.tasks: dict[str, Task] = {}
        for benchmark in self._benchmarks():
            leaves = [leaf for leaf in dict.fromkeys(self._leaves(benchmark)) if leaf not in self.tasks]
            for leaf, subset in zip(leaves, _subsets(benchmark, leaves), strict=True):
                config = mapping(document, "configs", leaf)
                expected = count(dig(document, "n-samples", leaf, "effective"))
                self.tasks[leaf] = Task(leaf, benchmark, subset, config, self.figures(leaf), expected)

    def _groups(self) -> dict[str, list[str]]:
        children = {group: texts(tasks) for group, tasks in mapping(self.document, "group_subtasks").items()}
        if "group_subtasks" not in self.document:
            # Until early 2024, each task named its groups.
            for task, config in mapping(self.document, "configs").items():
                for group in texts(dig(config, "group")):
                    if group in mapping(self.document, "results"):
                        children.setdefault(group, []).append(task)
        return {group: tasks for group, tasks in children.items() if tasks and tasks != [group]}

    def _benchmarks(self) -> Iterator[str]:
        """The outermost groups and the tasks outside any. A group of groups with no score is a mere suite."""
        nested = {child for children in self._children.values() for child in children}
        names = dict.fromkeys([*self._children, *mapping(self.document, "results")])
        waiting = [name for name in names if name not in nested]
        seen = set(waiting)
        for name in waiting:
            children = self._children.get(name, [])
            if not self.figures(name) and any(child in self._children for child in children):
                waiting += [child for child in children if child not in seen]
                seen.update(children)
            elif children or name not in mapping(self.document, "groups"):
                yield name

    def _leaves(self, name: str) -> Iterator[str]:
        if name not in self._children:
            yield name
        for child in self._children.get(name, ()):
            yield from self._leaves(child)

    def benchmarks(self) -> dict[str, list[Task]]:
        grouped: dict[str, list[Task]] = {}
        for task in self.tasks.values():
            grouped.setdefault(task.benchmark, []).append(task)
        return grouped

    def figures(self, name: str) -> Figures:
        entry = mapping(self.document, "results", name)
        found: Figures = {}
        for key, value in entry.items():
            metric, comma, filter = key.partition(",")
            if key not in _NOT_METRICS and not metric.endswith("_stderr"):
                score = None if metric == UNSCORED_METRIC else finite(value)
                found[metric, filter or "none"] = (
                    score,
                    finite(entry.get(f"{metric}_stderr{comma}{filter}")),
                )
        return found

    def run(
        self,
        model: str,
        benchmark: str,
        tasks: Sequence[Task],
        metrics: Sequence[Metric] = (),
        primary: str | None = None,
    ) -> Run:
        sizes = [task.expected for task in tasks if task.expected is not None]
        expected = sum(sizes) if len(sizes) == len(tasks) else None
        scopes = [(self.figures(benchmark), expected, None)]
        scopes_of_subsets = [(task.figures, task.expected, task.subset) for task in tasks if task.subset]
        names = {metric.name for metric in metrics}
        reported = tuple(
            Reported(metric_name(*key), score, stderr, n, subset)
            for figures, n, subset in (*scopes, *scopes_of_subsets)
            for key, (score, stderr) in figures.items()
            if score is not None and metric_name(*key) in names
        )
        document, task = self.document, tasks[0]
        generation = mapping(task.config, "generation_kwargs") | _arguments(
            dig(document, "config", "gen_kwargs")
        )
        settings = {
            "shots": dig(document, "n-shot", task.name),
            "chat": True if document.get("chat_template") else None,
            "system prompt": (text(document.get("system_instruction_sha")) or "")[:8],
            **{name: self._arguments.get(name) for name in _SETTINGS},
            **{name: generation.get(name) for name in _SAMPLING},
        }
        config = mapping(document, "config") | {name: document.get(name) for name in _CONFIG}
        return Run(
            model,
            origin=self._stamp or text(document.get("date")),
            settings=present(settings),
            config=present(config | {"task": task.config}),
            date=moment(document.get("date")) or moment(self._stamp),
            items_expected=expected,
            primary_metric=primary,
            reported=reported,
        )


def _arguments(value: Any) -> dict[str, Any]:
    """An object, or the older "name=value,name=value"."""
    if isinstance(value, str):
        return {name.strip(): rest for name, _, rest in (part.partition("=") for part in value.split(","))}
    return mapping(value)


def _subsets(group: str, leaves: list[str]) -> Sequence[str | None]:
    """The tasks' names without the words that they share with their group's."""
    if leaves == [group]:
        return [None]
    short = []
    for leaf in leaves:
        shared = shared_start([f"{group}_", leaf])
        rest = leaf[shared.rfind("_") + 1 :] or leaf
        # As in mmlu_generative, whose tasks are mmlu_anatomy_generative and so on.
        ending = group[shared.rfind("_") + 1 :]
        short.append(rest.removesuffix(f"_{ending}"))
    return short if len(set(short)) == len(short) else leaves
