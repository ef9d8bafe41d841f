"""The paper's seven models, trained as it describes them and with none of our additions."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from augpitn.core.model import Output
from augpitn.core.recipe import Recipe
from augpitn.frontend.context import REACH_SD
from augpitn.train import losses
from augpitn.train.examples import Examples
from augpitn.train.loop import Objective, Schedule, Tick, descend, part
from augpitn.train.networks import Architecture, DeepONet, Pitn

# The paper gives these, with η and ε in standard deviations of the input.
ETA = EPSILON = 0.2 / REACH_SD
SHIFT_MMHG = 2.0
# It leaves these open.
TAU = 0.5
PGD_STEPS = 2
CHANNELS = 8
WIDTH = 64
SCHEDULE = Schedule(steps=600, rate=3e-3, pairs=96, labelled=64)


def fit_published(
    examples: Examples,
    recipe: Recipe,
    effort: float,
    tick: Tick,
) -> Architecture:
    context, targets = examples.context, examples.targets
    network: Architecture
    objective: Objective
    if recipe.model in ("deeponet", "pi-deeponet"):
        network = DeepONet(context, len(targets), WIDTH)
    else:
        network = Pitn(context, len(targets), CHANNELS, (WIDTH, WIDTH))
    trained: nn.Module = network

    match recipe.model, network:
        case "deeponet" | "pitn-no-physics", _:
            objective = partial(labels_only, network)
        case "pitn-full", Pitn() as pitn:
            trained = objective = PitnFull(pitn, targets)
        case "augpitn-a" | "augpitn-b", Pitn() as pitn:
            operator = Recipe(recipe.teacher, seed=recipe.seed)
            # The teacher draws apart, so that at β = 0 the student is PITN-Base to the bit.
            with torch.random.fork_rng(devices=[]):
                teacher = fit_published(examples, operator, effort, part(tick, 0, 2))
            supervised = augpitn_a if recipe.model == "augpitn-a" else augpitn_b
            objective = partial(supervised, pitn, teacher, recipe.beta)
            tick = part(tick, 1, 2)
        case _:
            objective = partial(physics_informed, network)
    descend(trained, objective, examples, SCHEDULE.scaled(effort), tick)
    return network


def labels_only(network: Architecture, batch: Examples) -> Tensor:
    rows = batch.labelled
    return losses.mse(network(batch.features[rows], batch.waveform[rows]), batch.labels[rows])


def physics_informed(network: Architecture, batch: Examples) -> Tensor:
    return _base_loss(network(batch.features, batch.waveform), batch)


def augpitn_a(student: Pitn, teacher: Architecture, beta: float, batch: Examples) -> Tensor:
    representation = student.block(batch.waveform)
    predicted = student.output(student.embed(batch.features, representation))
    supervision = losses.supervision_a(teacher, batch.features, representation, batch.labels)
    return losses.augpitn_loss(_base_loss(predicted, batch), supervision, beta)


def augpitn_b(student: Pitn, teacher: Architecture, beta: float, batch: Examples) -> Tensor:
    predicted = student(batch.features, batch.waveform)
    supervision = losses.supervision_b(predicted, teacher(batch.features, batch.waveform))
    return losses.augpitn_loss(_base_loss(predicted, batch), supervision, beta)


class PitnFull(nn.Module):
    """L_clean + L_adv + L_con + γ L_physics, and the LayerNorm that only PGD samples pass."""

    def __init__(self, network: Pitn, targets: tuple[Output, ...]) -> None:
        super().__init__()
        self.network = network
        self.auxiliary_norm = nn.LayerNorm(list(network.shapes["waveform"]))
        nn.init.constant_(self.auxiliary_norm.weight, 1 / REACH_SD)
        self.shifts = [SHIFT_MMHG / target.scale_mmhg for target in targets]

    def forward(self, batch: Examples) -> Tensor:
        network, rows = self.network, batch.labelled
        features, waveform, labels = batch.features[rows], batch.waveform[rows], batch.labels[rows]
        sample = losses.pgd_sample(partial(network, features), waveform, ETA, EPSILON, PGD_STEPS)
        perturbed = network.embed(features, self.auxiliary_norm(network.block(sample)))
        adversarial = losses.mse(network.output(perturbed), labels)

        clean = network.embed(batch.features, network.block(batch.waveform))
        embeddings = functional.normalize(torch.cat([clean[rows], perturbed]))
        alignment = sum(
            losses.contrastive_loss(embeddings, column.repeat(2), shift, TAU)
            for column, shift in zip(labels.T, self.shifts, strict=True)
        )
        # A mean, like the other terms: the printed sum would grow with the batch.
        contrastive = alignment / (2 * labels.numel())
        return _base_loss(network.output(clean), batch) + adversarial + contrastive


def _base_loss(predicted: Tensor, batch: Examples) -> Tensor:
    return losses.physics_informed_loss(predicted, batch.labels, batch.features, batch.pairs)
