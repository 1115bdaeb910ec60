"""The PyBullet engine: the world that is watched and played, and the referee of the other engine."""
