"""Fits the default teacher's settings, by gradient descent on its error on hidden labels.

    AUGPITN_DATA=path/to/data python benchmarks/tune_teacher.py alone|with_prior [--steps N --write]

The teacher is solved in closed form, so its error can be differentiated in its settings. Descent
starts from the stored ones. Every third person is kept out of it and scored apart, and so are the
demos' published splits and the random ones that docs/accuracy.md reports, though not their beats.
"""

import argparse
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from engines import only
from protocols import Case, demo_cases, is_kept_out, people, varied_case, wearer_cases
from torch import Tensor

from augpitn.core.prior import Prior
from augpitn.scoring.observations import observation_numbers, per_observation
from augpitn.train.default import prepare
from augpitn.train.evidence import Evidence
from augpitn.train.examples import Examples, input_rows, input_tensors
from augpitn.train.teacher import fit_teacher
from augpitn.train.teacher_settings import ALONE, WITH_PRIOR, TeacherSettings

# How many runs of each protocol there are. Then, for each demo, how often it is drawn, and the RMSE
# in mmHg that its error is measured against.
DEMOS = {
    "random splits": (40, (3, 3.94), (7, 5.11)),
    "unseen trial": (4, (1.2, 4.96), (0.3, 6.64)),
    "all labels": (0, (0.9, 4.43), (0.2, 6.68)),
    "ten labels": (20, (0.6, 5.27), (0.6, 7.31)),
    "later half": (0, (0.2, 6.3), (2.2, 7.5)),
}
FIRST_TUNING_SEED, VARIED_CASES, BATCH = 100, 6, 6
MOST_SCORED, BEATS_BEFORE_READING, READING_WEIGHT = 900, 24, 0.75
# Each setting's logarithm is pulled back to where it started by this much.
ANCHOR = 0.002


@dataclass(frozen=True)
class Task:
    examples: Examples
    evidence: dict[str, Evidence]
    prior: Prior | None
    inputs: tuple[Tensor, Tensor]
    """Of the beats that are scored, and then of those just before each later reading."""
    group: Tensor
    truth_mmhg: Tensor
    readings_mmhg: list[float]
    readings_before: Tensor
    """For each scored beat."""

    @classmethod
    def of(cls, case: Case, target: str = "sbp") -> "Task":
        case = only(case, target)
        worn, examples = case.worn, prepare(case.seen, case.prior)
        numbers = observation_numbers(worn)
        numbers[numbers % (numbers.max() // MOST_SCORED + 1) != 0] = -1
        rows, before, readings = np.flatnonzero(numbers >= 0), [], []
        if case.readings:
            clean, readings = np.flatnonzero(worn.usable), case.readings.pressure_mmhg[:, 0]
            last = np.searchsorted(worn.time_s[clean], case.readings.time_s)
            before = np.searchsorted(case.readings.time_s, worn.time_s[rows])
            rows = np.r_[rows, clean[last[:, None] + np.arange(-BEATS_BEFORE_READING, 0)].ravel()]
        inputs = input_rows(worn, examples.context, examples.tuning)[rows]
        return cls(
            examples,
            {target: Evidence.of(case.seen, target)},
            case.prior,
            input_tensors(inputs, examples.context),
            torch.tensor(np.unique(numbers[numbers >= 0], return_inverse=True)[1]),
            torch.tensor(per_observation(numbers, worn.pressure_mmhg[target])),
            list(readings),
            torch.tensor(before),
        )

    def square_errors(self, settings: TeacherSettings) -> Tensor:
        """As it is, and then with its offset corrected by the later readings, if it has any."""
        mmhg = fit_teacher(self.examples, self.evidence, settings, self.prior)(*self.inputs)[:, 0]
        scored, before = mmhg.tensor_split([len(self.group)])
        sums = torch.zeros_like(self.truth_mmhg).index_add(0, self.group, scored)
        errors = [sums / self.group.bincount() - self.truth_mmhg]
        if self.readings_mmhg:
            offsets = [scored.new_zeros(())]
            for cuff, own in zip(
                self.readings_mmhg, before.split(BEATS_BEFORE_READING), strict=True
            ):
                offsets.append(offsets[-1].lerp(cuff - own.mean(), READING_WEIGHT))
            errors.append(errors[0] + torch.stack(offsets)[self.readings_before])
        return torch.stack(errors).square().mean(dim=1)


@dataclass(frozen=True)
class Protocol:
    name: str
    weight: float
    aim_mmhg: float
    is_pooled: bool
    """Its tasks' errors are pooled, and not averaged after taking each one's RMSE."""
    tuning: list[Task]
    kept_out: list[Task]

    def loss(self, task: Task, settings: TeacherSettings) -> Tensor:
        relative = task.square_errors(settings) / self.aim_mmhg**2
        return (relative / 2 if self.is_pooled else relative.sqrt()).mean()

    def rmse(self, tasks: list[Task], settings: TeacherSettings) -> np.ndarray:
        with torch.no_grad():
            squares = np.array([task.square_errors(settings).numpy() for task in tasks])
        if self.is_pooled:
            return np.average(squares, 0, [len(task.truth_mmhg) for task in tasks]) ** 0.5
        return np.sqrt(squares).mean(axis=0)


def of_people(folder: str, name: str, weight: float, aim_mmhg: float, with_prior: bool) -> Protocol:
    cases: Iterable[tuple[int, Case]] = enumerate(wearer_cases(folder, name, with_prior, seed=1))
    if name == "varied":
        seeds = range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + VARIED_CASES)
        cases = ((n, varied_case(folder, n, s)) for n in range(len(people(folder))) for s in seeds)
    tuning, kept_out = [], []
    for number, case in cases:
        (kept_out if is_kept_out(number) else tuning).append(Task.of(case))
    return Protocol(f"{folder}, {name}", weight, aim_mmhg, folder == "bioz_cuff", tuning, kept_out)


def alone() -> list[Protocol]:
    found = [
        of_people("people", "waveform", 1.2, 11.8, False),
        of_people("people", "five", 0.4, 14.6, False),
    ]
    for name, (runs, *aims) in DEMOS.items():
        for demo, target, (weight, aim) in zip(
            ("pitn_demo", "sel_demo"), ("dbp", "sbp"), aims, strict=True
        ):
            tuning, kept_out = (
                [Task.of(case, target) for seed in seeds for case in demo_cases(demo, name, seed)]
                for seeds in (
                    range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + max(runs, 1)),
                    range(runs // 2),
                )
            )
            is_pooled = name in ("unseen trial", "all labels")
            found.append(Protocol(f"{demo}, {name}", weight, aim, is_pooled, tuning, kept_out))
    return found


def with_prior() -> list[Protocol]:
    return [
        of_people("people", "waveform", 1, 10.6, True),
        of_people("people", "varied", 8, 10.0, True),
        of_people("people", "one", 1.2, 14.5, True),
        of_people("bioz_cuff", "varied", 1.5, 9.0, True),
        of_people("bioz_cuff", "one", 0.7, 9.0, True),
    ]


def report(found: list[Protocol], settings: TeacherSettings) -> None:
    print("| protocol | RMSE, tuned on | kept out |")
    for each in found:
        errors = (each.rmse(tasks, settings) for tasks in (each.tuning, each.kept_out) if tasks)
        print(f"| {each.name} |", *(f"{error.round(2)} |" for error in errors), flush=True)


def descend(
    found: list[Protocol], start: TeacherSettings, steps: int, rate: float
) -> TeacherSettings:
    """Returns the mean of the second half of the steps, which is steadier than the last."""
    first = {name: value.log() for name, value in vars(start).items() if value is not None}
    logs = {name: value.clone().requires_grad_() for name, value in first.items()}
    mean = {name: torch.zeros_like(value) for name, value in first.items()}
    optimizer, generator = torch.optim.Adam(logs.values(), rate), np.random.default_rng(steps)
    weights = np.array([each.weight for each in found])
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = rate * min(1, 1.7 * (1 - step / steps) + 0.15)
        optimizer.zero_grad()
        for each in generator.choice(found, BATCH, p=weights / weights.sum()):
            settings = TeacherSettings(**{name: value.exp() for name, value in logs.items()})
            (each.loss(generator.choice(each.tuning), settings) / BATCH).backward()
        sum(ANCHOR / 2 * (logs[name] - first[name]).square().sum() for name in logs).backward()
        torch.nn.utils.clip_grad_norm_(logs.values(), 0.5)
        optimizer.step()
        if step >= steps // 2:
            for name, value in logs.items():
                mean[name] += value.detach() / (steps - steps // 2)
    return TeacherSettings(**{name: value.exp() for name, value in mean.items()})


def write(settings: TeacherSettings, path: Path) -> None:
    lines = (
        f' "{name}": {json.dumps(np.char.mod("%.3g", value.numpy()).astype(float).tolist())}'
        for name, value in vars(settings).items()
        if value is not None
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    kinds = {"alone": (alone, ALONE), "with_prior": (with_prior, WITH_PRIOR)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("--steps", type=int, default=0, help="0 only scores the stored settings")
    parser.add_argument("--rate", type=float, default=0.05)
    parser.add_argument("--write", action="store_true", help="replace the stored settings")
    given = parser.parse_args()
    torch.set_num_threads(1)
    protocols, file = kinds[given.kind]
    every, best = protocols(), TeacherSettings.read(file)
    if given.steps:
        best = descend(every, best, given.steps, given.rate)
    report(every, best)
    if given.write:
        write(best, file)
