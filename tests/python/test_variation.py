"""Population fits and draws."""

import dynode
import numpy as np
import pytest

TIME = np.linspace(0, 0.02, 161)
VOLTAGE = 0.5 * np.sin(2 * np.pi * 100 * TIME)


def simulate_device(gain):
    current = dynode.load("yakopcic").simulate(TIME, VOLTAGE)
    return dynode.Trace(TIME, VOLTAGE, gain * current)


def test_drawn_devices_spread_like_a_noise_free_population():
    gains = np.exp(np.linspace(-0.3, 0.3, 6))
    traces = [simulate_device(gain) for gain in gains]
    model = dynode.fit(traces, device_indices=range(6), effort="quick", thread_count=1)
    draws = [model.draw(draw_device=True, seed=seed) for seed in range(100)]
    peaks = [device.simulate(TIME, VOLTAGE).max() for device in draws]
    assert np.std(np.log(peaks)) == pytest.approx(np.std(np.log(gains), ddof=1), rel=0.25)


@pytest.mark.parametrize("device_indices", [[0], [0, 1, 2, 10**9]])
def test_invalid_device_indices_are_rejected(device_indices):
    with pytest.raises(dynode.Error, match="device_indices"):
        dynode.fit([simulate_device(1)] * 4, device_indices=device_indices)


def test_cycles_are_suggested_learned_and_drawn_for_each_instance():
    generator, cycle_count = np.random.default_rng(0), 20
    phase = np.arange(40 * cycle_count + 1) / 40
    time, voltage = 0.04 * phase, 1 - np.abs((4 * phase + 1) % 4 - 2)
    on_conductances = 1e-4 * np.exp(generator.normal(0, 0.15, cycle_count + 1))
    is_on = (phase % 1 > 0.14) & (phase % 1 < 0.64)
    current = voltage * np.where(is_on, on_conductances[phase.astype(int)], 1e-5)
    trace = dynode.Trace(time, voltage, current * generator.lognormal(0, 0.01, len(time)))
    options = {"effort": "quick", "thread_count": 1, "state_count": 1}
    with pytest.warns(UserWarning, match="is_stochastic"):
        dynode.fit(trace, iteration_count=3, **options)
    model = dynode.fit(trace, is_stochastic=True, **options)
    assert model.variation.cycle_count == cycle_count

    drawn = model.draw(is_stochastic=True, seed=3)
    states = drawn.draw_states(range(200))
    assert states[3] == pytest.approx(drawn.initial_state)
    cells = drawn.create_stepper(state=states, instance_count=len(states))
    for level in (1, 1, 0.1):
        reads = cells.step(level, 0.01)
    assert np.std(np.log(reads)) == pytest.approx(np.std(np.log(on_conductances)), rel=0.35)
    assert not cells.step(0, 0.01).any()

    noisy, clean = (drawn.simulate(time, voltage, read_noise=flag) for flag in (True, False))
    assert np.std(np.log(noisy[1::2] / clean[1::2])) == pytest.approx(0.01, rel=0.6)
    with pytest.raises(dynode.Error, match="result of draw"):
        model.draw_states([1])
