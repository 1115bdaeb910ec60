"""Sampling the dice's paths. It only reads the simulation, so a recorded throw ends as any other."""

from dicesim.physics.compiled.jit import compiled
from dicesim.physics.compiled.spin import angular_momentum, orientation_after, spin_of
from dicesim.physics.compiled.state import Body, Simulation
from dicesim.physics.compiled.vectors import UP, rotation_matrix
from dicesim.physics.constants import SAMPLE_TIME


@compiled
def record_now(sim: Simulation, body: Body) -> None:
    if sim.samples.capacity and sim.time > body.sampled_at:
        _add_sample(sim, body, 0.0, 0.0)


@compiled
def record_motion(sim: Simulation, body: Body, seconds: float, gravity: float) -> None:
    """Before a die moves on for `seconds`, take what samples its path will need."""
    if sim.samples.capacity and sim.time + seconds > body.sampled_at + SAMPLE_TIME:
        record_now(sim, body)
        ahead = SAMPLE_TIME
        while ahead < seconds * (1 - 1e-12):
            _add_sample(sim, body, ahead, gravity)
            ahead += SAMPLE_TIME


@compiled
def _add_sample(sim: Simulation, body: Body, ahead: float, gravity: float) -> None:
    """Samples past the list's capacity are only counted, so that Python can try again with enough room."""
    samples, body.sampled_at = sim.samples, sim.time + ahead
    if samples.count < samples.capacity:
        sample, fall = samples[samples.count], UP * (gravity * ahead)
        sample.die, sample.time = sim.first_die + body.index, body.sampled_at
        sample.position = body.position + (body.velocity - fall * 0.5) * ahead
        sample.orientation = orientation_after(body, ahead)
        momentum, rotation = angular_momentum(body), rotation_matrix(sample.orientation)
        sample.velocity, sample.spin = body.velocity - fall, spin_of(body.shape, rotation, momentum)
    samples.count += 1
