"""The learned LDM's training and planning steps in PyTorch, from rhogap's own weights."""

import copy
import itertools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from with_scipy import Array
from worker import Work

STEPS = 10


def network(widths: list[int], parameters: list[float]) -> nn.Module:
    layers: list[nn.Module] = []
    rest = torch.tensor(parameters)
    for inputs, outputs in itertools.pairwise(widths):
        size = (inputs + 1) * outputs
        values, rest = rest[:size].view(-1, outputs), rest[size:]
        layer = nn.Linear(inputs, outputs)
        layer.load_state_dict({"weight": values[:-1].T, "bias": values[-1]})
        layers += [layer, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


def scale(stored: dict[str, list[float]]) -> tuple[Tensor, Tensor]:
    return torch.tensor(stored["means"]), torch.tensor(stored["deviations"])


class Model:
    def __init__(self, stored: dict[str, Any]) -> None:
        self.future = network(**stored["future"])
        self.mean, self.deviation = scale(stored["scale"])
        policy = stored["policy"]
        self.policy = network(**policy["mean"]["network"])
        self.policy_scales = [scale(policy["mean"][k]) for k in ("inputs", "outputs")]
        self.least, self.most = torch.tensor(policy["ranges"]).T
        self.spreads = torch.tensor(policy["spreads"])
        low, self.median, self.high = stored["energy_quantiles"][100::400]
        self.spread = 2 * (self.high - low)

        weights, means, covariances = (
            torch.tensor([part[key] for part in stored["mixture"]])
            for key in ("weight", "mean", "covariance")
        )
        d = means.shape[1]
        whiten = torch.linalg.cholesky(covariances.view(-1, d, d)).inverse()
        self.whiten = whiten.reshape(-1, d).T.contiguous()
        self.offsets = -(whiten @ means[..., None]).flatten()
        self.peaks = (weights / weights.sum()).log() + whiten.logdet()
        self.peaks -= d / 2 * math.log(math.tau)

    def actions(self, states: Tensor) -> Tensor:
        (mean, deviation), (centre, size) = self.policy_scales
        return torch.addcmul(centre, size, self.policy((states - mean) / deviation))

    def energy(self, pairs: Tensor) -> Tensor:
        """Squashed, as the network's output is."""
        white = torch.addmm(self.offsets, pairs, self.whiten).square_()
        squares = white.view(len(pairs), len(self.peaks), -1).sum(2)
        x = (-(self.peaks - 0.5 * squares).logsumexp(1) - self.median) / self.spread
        return x * (1 + x * x).rsqrt()

    def standard(self, pairs: Tensor) -> Tensor:
        return (pairs - self.mean) / self.deviation

    def search(self, states: Tensor) -> Tensor:
        """The same three rounds, which skip the actions that lose on energy alone."""
        actions, rows = self.actions(states), torch.arange(len(states))
        best = torch.full((len(states),), math.inf)
        for tried, reach in (1, 0.0), (8, 3**0.5), (8, 3**0.5 / 2):
            offsets = reach * self.spreads * (2 * torch.rand(tried, 3) - 1)
            moved = (actions[:, None] + offsets).clamp(self.least, self.most)
            pairs = torch.cat([states[:, None].expand(-1, tried, -1), moved], 2)
            values = self.energy(pairs.flatten(0, 1)).view(-1, tried)
            hopeful = values < best[:, None]
            futures = self.future(self.standard(pairs[hopeful]))[:, 0]
            values[hopeful] = values[hopeful].maximum(futures)
            least, at = values.min(1)
            actions = torch.where((least < best)[:, None], moved[rows, at], actions)
            best = best.minimum(least)
        return best


def on_one_thread(step: Callable[[int], Tensor]) -> Work:
    def work() -> tuple[Any, ...]:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        answers = [step(index) for index in range(STEPS)]
        torch.set_num_threads(threads)
        return (answers[-1].detach().numpy(),)

    return work


def train(stored: dict[str, Any], pairs: Array, successors: Array) -> Work:
    model = Model(stored)
    inputs = model.standard(torch.tensor(pairs).float())
    states = torch.tensor(successors).float()
    online = copy.deepcopy(model.future)
    adam = torch.optim.Adam(online.parameters(), 1e-3, fused=True)

    def step(_: int) -> Tensor:
        batch = torch.randint(len(inputs), (256,))
        with torch.no_grad():
            targets = model.search(states[batch])
        loss = nn.functional.mse_loss(online(inputs[batch])[:, 0], targets)
        adam.zero_grad()
        loss.backward()
        adam.step()
        with torch.no_grad():
            for slow, fast in zip(model.future.parameters(), online.parameters()):
                slow.lerp_(fast, 0.3)
        return loss

    return on_one_thread(step)


def plan(stored: dict[str, Any], pairs: Array, successors: Array) -> Work:
    """The ensemble has our shape, with random weights, which take as long as any."""
    model, n = Model(stored), successors.shape[1]
    starts = torch.tensor(pairs[:, :n]).float()
    layers = [
        (torch.randn(3, inputs, outputs) / inputs, torch.zeros(3, 1, outputs))
        for inputs, outputs in itertools.pairwise([pairs.shape[1], 128, 128, n])
    ]
    reach = torch.linspace(0, 0.25, 24)[:, None] * (model.most - model.least)
    limit = (model.high - model.median) / model.spread
    limit /= math.hypot(1, limit)

    @torch.inference_mode()
    def step(index: int) -> Tensor:
        states, offsets = starts[index].expand(24, -1), reach * torch.randn(24, 3)
        visited = []
        for _ in range(16):
            actions = (model.actions(states) + offsets).clamp(model.least, model.most)
            visited.append(torch.cat([states, actions], 1))
            hidden = model.standard(visited[-1]).expand(3, -1, -1)
            for weights, biases in layers[:2]:
                hidden = torch.baddbmm(biases, hidden, weights).relu_()
            changes = torch.baddbmm(layers[2][1], hidden, layers[2][0])
            states = states.add(changes.mean(0), alpha=0.03)
        plans = torch.cat(visited)
        values = model.energy(plans).maximum(model.future(model.standard(plans))[:, 0])
        worst, rewards = values.view(16, 24).amax(0), plans[:, 0].view(16, 24).sum(0)
        chosen = torch.where(worst <= limit, rewards, -1e3 * (1 + worst)).argmax()
        return visited[0][chosen, n:]

    return on_one_thread(step)
