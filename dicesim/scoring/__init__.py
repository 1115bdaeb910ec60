"""The contact classifier: which zone each resting die sits on, and what it scores."""

from dicesim.scoring.scores import Scores, on_launch_zone, score_rests

__all__ = ["Scores", "on_launch_zone", "score_rests"]
