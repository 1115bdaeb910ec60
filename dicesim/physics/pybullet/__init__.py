"""The PyBullet engine: the world that is watched and played, and the reference for the other engine."""
