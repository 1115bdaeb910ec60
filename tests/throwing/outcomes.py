"""What comes of an aim that a search has found."""

import dicesim


def thrown(board, aim, throws, **more):
    """The columns of that many throws by an expert."""
    how = {} if aim.style == "drop" else {"speed": aim.speed, "start": aim.start}
    how |= {"push": aim.push} if aim.style == "flick" else {}
    return dicesim.throw(
        board, throws, hand="expert", style=aim.style, aim=aim.target, seed=1, workers=1, **how, **more
    ).columns
