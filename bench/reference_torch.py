"""Seconds for one Adam step of the paper's model in torchdiffeq, with its continuous adjoint."""

import json
from itertools import pairwise
from typing import Any

import torch
import torchdiffeq
from delay_cases import CASES, DT_OVER_TAU
from harness import measure_median_seconds

delay_count, hidden_widths, batch_size, step_count = CASES["paper"]
inputs = torch.randn(step_count + 2, batch_size, delay_count)
targets = torch.randn(step_count + 1, batch_size, delay_count)
times = torch.arange(step_count + 1.0)

layers = []
for fan_in, fan_out in pairwise([2 * delay_count, *hidden_widths, delay_count]):
    layers += [torch.nn.Linear(fan_in, fan_out), torch.nn.Tanh()]
net = torch.nn.Sequential(*layers[:-1])
adam = torch.optim.Adam(net.parameters(), 1e-3)


def compute_derivative(time: Any, x: Any) -> Any:
    t = time.item()
    k = min(max(int(t), 0), step_count)
    u = torch.lerp(inputs[k], inputs[k + 1], t - k)
    return DT_OVER_TAU * net(torch.cat([x, u], 1))


def run_adam_step() -> None:
    adam.zero_grad()
    states = torchdiffeq.odeint_adjoint(
        compute_derivative, targets[0], times, method="rk4", adjoint_params=tuple(net.parameters())
    )
    ((states - targets) ** 2).mean().backward()
    adam.step()


print(json.dumps({"paper": measure_median_seconds(run_adam_step, 15)}))
