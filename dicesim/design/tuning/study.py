"""Every candidate so far, in an Optuna study in an SQLite file, which outlives a kill.

Each version of dicesim has its own study in the file, since another's physics would give other scores.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
import optuna
import sqlalchemy
from optuna.distributions import BaseDistribution, IntDistribution
from optuna.trial import TrialState, create_trial
from pydantic import Field

from dicesim.batch.checkpoints import unresumable
from dicesim.core.errors import InputError, warn
from dicesim.core.files import check_output
from dicesim.core.seeds import Stream, generator
from dicesim.core.stored import Stored, StoredDocument
from dicesim.core.version import VERSION
from dicesim.design.measuring import SampleSize
from dicesim.design.tuning.budget import TooLittleTimeError
from dicesim.design.tuning.space import Space, Values
from dicesim.model.board_file.reading import EmbeddedBoard
from dicesim.physics import Engine, Physics

_KEY, _NAME = "dicesim", f"dicesim {VERSION}"
_TRIED_AGAIN = 8  # of another version's best candidates
_TOLD = (TrialState.COMPLETE, TrialState.PRUNED)

Fate = Literal["judged", "dropped", "impossible"]


class StudySettings(StoredDocument):
    KIND = "dicesim study"
    FORMAT = 3

    board: EmbeddedBoard  # or the game
    seed: int
    accuracy: str
    engine: Engine
    throws: int
    search_games: int
    listed_boards: tuple[EmbeddedBoard, ...]
    robust: bool  # its candidates were judged by their worst condition
    python: str = ""  # a digest of the user's, if any


class Candidate(Stored):
    """One set of values, and what became of it."""

    values: dict[str, float]
    fate: Fate
    cost: float | None = None
    throws: int = 0  # by each hand
    games: int = 0
    measured: dict[str, float] = Field(default_factory=dict)
    margins: dict[str, float] = Field(default_factory=dict)  # of the 95% intervals of those that have one
    reason: str = ""  # why it is impossible
    may_be_lucky: bool = False  # it met the goals, but in too few games to be sure

    @property
    def samples(self) -> int:
        return self.games or self.throws


class Earlier(NamedTuple):
    """The search that is resumed."""

    name: str = _NAME  # of its study, which tells the version that began it
    settings: StudySettings | None = None  # None if there is no such search, or it had not begun


def search_to_resume(path: Path, resume: bool, overwrite: bool) -> Earlier | None:
    """None if a new one is to begin."""
    if path.exists() and not (resume or overwrite):
        fix = "Go on with it by `resume=True`, or start again with `overwrite=True`."
        raise InputError(f"{path}: holds an earlier search. {fix}")
    check_output(path, overwrite=True)
    if not resume:
        return None
    return Earlier(*_latest_in(path)) if path.exists() else Earlier()


class Study:
    def __init__(
        self,
        path: Path,
        space: Space,
        seed: int,
        physics: Physics,
        size: SampleSize,
        robust: bool,
        resumed: Earlier | None,
    ) -> None:
        self._path, self._resumes = path, resumed is not None
        self.space, self.seed, self.physics = space, seed, physics
        steps = {name: IntDistribution(0, each.count - 1) for name, each in space.tunables.items()}
        self._steps = dict[str, BaseDistribution](steps)
        begun_as, earlier = resumed or Earlier()
        game, boards = space.game, tuple(map(EmbeddedBoard.of, space.game.boards))
        own = EmbeddedBoard(name=game.name, source=game.source, params=dict(game.params))
        first = boards[0] if boards else own
        meshes = {"mesh_corners_m": first.mesh_corners_m, "other_meshes_m": first.other_meshes_m}
        self._settings = settings = StudySettings(
            board=own.model_copy(update=meshes),
            listed_boards=() if game.is_board else boards,
            seed=self.seed,
            accuracy=physics.accuracy.name,
            engine=physics.engine,
            throws=size.throws,
            search_games=size.games,
            robust=robust,
            python=game.code.digest,
        )
        if earlier is None:
            for each in (path, path.with_name(f"{path.name}-journal")):
                each.unlink(missing_ok=True)
        elif begun_as == _NAME and (changed := [k for k, value in settings if getattr(earlier, k) != value]):
            if what := {"board": "its file or its `params=`", "python": "its Python"}.get(changed[0]):
                raise unresumable(path, f"{what} changed")
            raise unresumable(path, f"its {changed[0]} setting differs", "Give the same")

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with self._storing():
            url = sqlalchemy.URL.create("sqlite", database=str(path.resolve())).render_as_string()
            self._storage = optuna.storages.RDBStorage(url, {"creator": lambda: sqlite3.connect(path)})
            self._study = optuna.create_study(storage=self._storage, study_name=_NAME, load_if_exists=True)
            if begun_as != _NAME:
                self._try_again(optuna.load_study(study_name=begun_as, storage=self._storage))
            self.judge_by(size)
            self._asked: dict[int, optuna.Trial] = {}
            self.put_back_unfinished()  # those of a search that was killed
            self.candidates: list[Candidate] = []
            told = (trial.user_attrs.get(_KEY) for trial in self._study.get_trials(False, _TOLD))
            for document in filter(None, (self._study.user_attrs.get("start"), *told)):
                self._keep(Candidate.from_document(document, path))

    def judge_by(self, size: SampleSize) -> None:
        self.size, settings = size, self._settings.model_copy(update={"search_games": size.games})
        with self._storing():
            self._study.set_user_attr(_KEY, settings.document(indent=None))

    def _try_again(self, other: optuna.Study) -> None:
        """Queue the best values of another version's search, without their scores."""
        scored = other.get_trials(deepcopy=False, states=(TrialState.COMPLETE,))
        usable = [each for each in scored if _KEY in each.user_attrs and each.distributions == self._steps]
        for trial in sorted(usable, key=lambda trial: trial.value or 0)[:_TRIED_AGAIN]:
            self._study.enqueue_trial(trial.params)
        warn(
            f"{self._path}: another version of dicesim began this search. Its scores stay in the file, but "
            "are not used, as the physics may differ. Its best candidates are tried first."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: object, _traceback: object) -> None:
        try:
            self.put_back_unfinished()
        finally:
            self._storage.remove_session()
            self._storage.engine.dispose()
        # A file that holds no search would only stand in the way of the same command, once it is mended.
        is_empty = isinstance(error, TooLittleTimeError) or not self.candidates
        if isinstance(error, InputError) and is_empty and not self._resumes:
            self._path.unlink()

    def put_back_unfinished(self) -> None:
        """End each trial that is still running, and queue its values to be asked first on resuming."""
        with self._storing():
            for trial in self._study.get_trials(deepcopy=False, states=(TrialState.RUNNING,)):
                self._study.tell(trial.number, state=TrialState.FAIL)
                self._study.enqueue_trial(trial.params)

    def random(self) -> np.random.Generator:
        with self._storing():
            told = len(self._study.get_trials(deepcopy=False, states=_TOLD))
        return generator(self.seed, Stream.TUNING, told)

    def ask(self, count: int) -> dict[int, dict[str, float]]:
        """Values to try, by trial number. They depend only on the seed and on what has been told."""
        tunables = self.space.tunables
        with self._storing():
            seed = int(self.random().integers(2**32))
            self._study.sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=2 * count)
            trials = [self._study.ask(self._steps) for _ in range(count)]
        self._asked = {trial.number: trial for trial in trials}
        return {
            trial_number: {name: tunables[name].value(index) for name, index in trial.params.items()}
            for trial_number, trial in self._asked.items()
        }

    def tell(self, candidate: Candidate, trial_number: int | None = None) -> None:
        """It has no trial unless it was asked for. The first is the file as it was given."""
        is_new, document = candidate not in self.candidates, candidate.model_dump(mode="json")
        # A dropped candidate's cost is rougher, but still tells the sampler which way to go.
        state = TrialState.PRUNED if candidate.cost is None else TrialState.COMPLETE
        with self._storing():
            if not self.candidates:
                self._study.set_user_attr("start", document)
            elif trial_number is None:
                steps = {name: it.index(candidate.values[name]) for name, it in self.space.tunables.items()}
                trial = create_trial(
                    state=state, value=candidate.cost, params=steps, distributions=self._steps
                )
                trial.set_user_attr(_KEY, document)
                self._study.add_trial(trial)
            else:
                if is_new:
                    self._asked[trial_number].set_user_attr(_KEY, document)
                self._study.tell(self._asked[trial_number], candidate.cost, state)
        self._keep(candidate)

    def earlier(self, values: Values) -> Candidate | None:
        return next((each for each in self.candidates if each.values == values), None)

    def _keep(self, candidate: Candidate) -> None:
        """In place of what was known of the same values."""
        if earlier := self.earlier(candidate.values):
            self.candidates[self.candidates.index(earlier)] = candidate
        else:
            self.candidates.append(candidate)

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except (sqlalchemy.exc.SQLAlchemyError, optuna.exceptions.StorageInternalError):
            raise InputError(f"{self._path}: cannot be read or written. Check the disk.") from None


def _latest_in(path: Path) -> tuple[str, StudySettings | None]:
    """The name and the settings of this version's study, or else of the last. It may not have any yet.

    Optuna is not asked: it would add its tables to any file.
    """
    query = """SELECT study_name, value_json FROM studies JOIN study_user_attributes USING (study_id)
        WHERE key = ? ORDER BY study_name = ? DESC, study_id DESC"""
    try:
        with closing(sqlite3.connect(path)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if tables and "studies" not in tables:
                raise ValueError
            row = "study_user_attributes" in tables and database.execute(query, [_KEY, _NAME]).fetchone()
        text = str(json.loads(row[1])) if row else ""
    except (sqlite3.Error, ValueError):
        fix = "Start again with `overwrite=True` and without `resume=True`."
        raise InputError(f"{path}: is damaged, or is not a study. {fix}") from None
    return (row[0], StudySettings.from_text(text, path)) if row else (_NAME, None)
