"""What the process that simulations are forked from does once, in place of each of them."""

import gc

import dicesim
from dicesim.physics.compiled import kernels

if kernels.engine_file().exists():
    dicesim.throw(1, 2, seed=1, workers=1).summary()
    dicesim.play("steady+blind,steady+blind", game=dicesim.load_game_file(1, {"rules.rounds": 1}), seed=1)
gc.freeze()


def forget_an_engine_that_is_not_in_the_cache():
    if not kernels.engine_file().exists():
        kernels._load.cache_clear()
