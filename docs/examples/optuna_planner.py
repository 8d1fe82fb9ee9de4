"""Optuna's TPE in the Planner's seat.

In a goal on a server, with a link from `atelier invite GOAL --name optuna --role planner`:

    pip install optuna && atelier join LINK && python docs/examples/optuna_planner.py --joined

Against the built-in Planner, which hands it a line of `results` and takes a line of `propose` each round:

    atelier compare goal.toml --planner built-in --planner "python docs/examples/optuna_planner.py"
"""

import json
import os
import subprocess
import sys
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution

ATELIER = os.environ.get("ATELIER", "atelier")
SEED = int(os.environ.get("ATELIER_SEED", "1"))
MOST_TRIES = 2_000

Json = dict[str, Any]
Point = tuple[int, ...]


def values_of(domain: Json) -> list[Any]:
    if "levels" in domain:
        return list(domain["levels"])
    low, high, step = (domain["range"][key] for key in ("min", "max", "step"))
    return [round(low + index * step, 10) for index in range(int((high - low) / step + 1e-6) + 1)]


class Space:
    """Optuna searches indices into each parameter's values, so that every point is one that the lab can set."""

    def __init__(self, space: Json) -> None:
        self.values = {each["label"]["name"]: values_of(each["domain"]) for each in space["parameters"]}
        self.constraints: list[Json] = space["constraints"]
        self.rows: list[Point] | None = space["rows"] and [tuple(row) for row in space["rows"]]
        self.are_names = [isinstance(values[-1], str) for values in self.values.values()]
        self.distributions: dict[str, BaseDistribution] = {
            name: CategoricalDistribution(range(len(values))) if is_name else IntDistribution(0, len(values) - 1)
            for (name, values), is_name in zip(self.values.items(), self.are_names)
        }

    def conditions(self, point: Point) -> Json:
        return {name: values[index] for (name, values), index in zip(self.values.items(), point)}

    def point(self, conditions: Json) -> Point | None:
        """None for a result from between the steps, or from outside the space."""
        if all(conditions[name] in values for name, values in self.values.items()):
            return tuple(values.index(conditions[name]) for name, values in self.values.items())
        return None

    def allows(self, point: Point) -> bool:
        settings = self.conditions(point)
        for constraint in self.constraints:
            total = sum(weight * settings[name] for name, weight in constraint["weights"].items())
            least, most = constraint["bounds"]["at_least"], constraint["bounds"]["at_most"]
            if (least is not None and total < least - 1e-9) or (most is not None and total > most + 1e-9):
                return False
        return True

    def distance(self, a: Point, b: Point) -> float:
        axes = zip(a, b, self.values.values(), self.are_names)
        return sum(x != y if is_name else ((x - y) / len(values)) ** 2 for x, y, values, is_name in axes)


def propose(results: Json) -> Json:
    space = Space(results["space"])
    seed = SEED * 10_000 + len(results["results"])
    sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=seed % 2**32, constant_liar=True)
    study = optuna.create_study(direction=results["objective"]["direction"], sampler=sampler)
    taken = {space.point(conditions) for conditions in results["pending"] + results["avoid"]}
    for result in results["results"]:
        if known := space.point(result["conditions"]):
            taken.add(known)
            params = dict(zip(space.values, known))
            study.add_trial(
                optuna.trial.create_trial(params=params, distributions=space.distributions, value=result["value"])
            )

    experiments: list[Json] = []
    for _ in range(MOST_TRIES):
        asked = tuple(study.ask(space.distributions).params.values())
        untried = [row for row in space.rows if row not in taken] if space.rows else [asked]
        point = min(untried, key=lambda row: space.distance(row, asked), default=asked)
        if point not in taken and space.allows(point):
            taken.add(point)
            experiments.append(space.conditions(point))
        if len(experiments) == results["wanted"]["experiments"]:
            break
    return {"experiments": experiments, "method": f"Optuna {optuna.__version__}'s TPE."}


def call(*words: str) -> Json:
    reply: Json = json.loads(subprocess.run([ATELIER, *words, "--json"], check=True, stdout=subprocess.PIPE).stdout)
    return reply


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    if "--joined" not in sys.argv:
        for line in sys.stdin:
            print(json.dumps(propose(json.loads(line))), flush=True)
        return
    while True:
        results = call("results")
        if results["wanted"]:
            plan = propose(results)
            call("propose", json.dumps(plan["experiments"]), "--method", plan["method"])
        elif call("wait")["phase"] == "completed":
            return


if __name__ == "__main__":
    main()
