"""Every command but `train`, beside the Python call that does the same."""

import statistics
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import cogfit
from benchmarks.measuring import called, command, process
from benchmarks.run import Run, heading, names, row
from benchmarks.studies import BANDIT, PAIRED, saved
from cogfit.cli.tasks import parsed_task
from cogfit.models.catalogue import applicable_models, model_names
from cogfit.report.description import summary_facts

BASELINE = "import numpy, pandas, scipy.special"
SMALL = replace(PAIRED, agents=("bmi", "ttb", "ew"), people=28, trials=300, same_stimuli=True)
"""The design of the thesis's first experiment."""
TASKS = {PAIRED.paradigm: "paired:told=ranking", BANDIT.paradigm: "gaussian"}
"""What `design` chooses from, with each study as its pilot."""


class Input(NamedTuple):
    path: Path
    models: list[str]
    out: Path
    people: int
    """To simulate from each model."""
    task: str

    @property
    def trials(self) -> cogfit.Trials:
        return cogfit.read_trials(self.path)

    @property
    def evidence(self) -> pd.DataFrame:
        table = pd.read_csv(self.out / "evidence.csv")
        return table.pivot(index="participant", columns="model", values="log_evidence")


def _describe(given: Input) -> object:
    trials = given.trials
    return summary_facts(trials), applicable_models(trials)


STUDY = "{path} --models {models}"
COMMANDS: dict[str, tuple[str, Callable[[Input], object]]] = {
    "models": ("", lambda _: [dict(cogfit.get_model(name).params) for name in model_names()]),
    "describe": ("{path}", _describe),
    "fit": (STUDY, lambda x: [cogfit.fit(trials, name) for trials in [x.trials] for name in x.models]),
    "compare": (STUDY, lambda x: cogfit.compare(x.trials, x.models).verdict),
    "compare --evidence integrated": (
        STUDY,
        lambda x: cogfit.compare(x.trials, x.models, evidence="integrated"),
    ),
    "compare --out": (
        "{out} " + STUDY,
        lambda x: cogfit.compare(x.trials, x.models).write_report(x.out.with_suffix(".html")),
    ),
    "bms": ("{out}/evidence.csv", lambda x: cogfit.group_bms(x.evidence)),
    "simulate": (
        "{path} --model {first} --out {out}.csv",
        lambda x: cogfit.get_model(x.models[0]).simulate(x.trials).to_csv(x.out.with_suffix(".csv")),
    ),
    "check": (
        STUDY + " --simulations {people}",
        lambda x: cogfit.predictive_check(x.trials, x.models, simulations=x.people),
    ),
    "recover": (STUDY + " --people {people}", lambda x: cogfit.recover(x.trials, x.models, people=x.people)),
    "power": (
        STUDY + " --people {people} --participants 20 --repeats {people}",
        lambda x: cogfit.power(x.trials, x.models, people=x.people, participants=[20], repeats=x.people),
    ),
    "design": (
        STUDY + " --task {task} --trials 50 --candidates {people} --people 0 --out {out}-list.csv",
        lambda x: cogfit.design(
            parsed_task(x.task), x.models, pilot=x.trials, trials=50, candidates=x.people, people=0
        ),
    ),
}
"""Each with the rest of its command line, and its equivalent in Python. ``bms`` reads what ``--out`` wrote."""


def section(run: Run) -> None:
    large = replace(BANDIT, agents=("ucb", "wsls", "rw"), people=run.size(250, 6), trials=run.size(200, 40))
    baseline = statistics.median(process("-c", BASELINE).seconds for _ in range(run.size(5, 1)))
    for study in run.size((SMALL, large), (large,)):
        own = run.paired if study is SMALL else None
        given = Input(
            own or saved(run, study),
            list(study.agents),
            run.folder / study.paradigm,
            run.size(100, 40),
            TASKS[study.paradigm],
        )
        stimuli = "the same stimuli" if study.same_stimuli else "stimuli of their own"
        heading(
            f"Commands on a {'small' if study is SMALL else 'large'} study",
            f"{own.name if own else f'{study} {study.paradigm} trials, with {stimuli}'}; {names(study.agents)}. "
            f"A command is timed from start to end, and the Python call after `import cogfit`. The baseline is "
            f"`{BASELINE}`, in {baseline:.2f} s.",
            *("Command", "Seconds", "Peak MB", "Times the baseline", "Python, seconds", "Python, peak MB"),
        )
        for name in COMMANDS:
            with run.surviving(name):
                typed = command(run, *name.split(), *_arguments(name, given))
                row(f"`{name}`", *typed, typed.seconds / baseline, *called(run, in_python, name, given)[0])


def _arguments(name: str, given: Input) -> list[str]:
    models = {"models": ",".join(given.models), "first": given.models[0]}
    values = {**given._asdict(), **models}
    return [word.format(**values) for word in COMMANDS[name][0].split()]


def in_python(name: str, given: Input) -> None:
    COMMANDS[name][1](given)
