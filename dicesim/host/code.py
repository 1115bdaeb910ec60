"""A game's Python, ours or the user's: running it, telling its mistakes, and stopping its endless loops.

Nothing here runs a file because another file names it. A stored name only picks among `OURS`, or among the
classes that the user has given.
"""

import ctypes
import hashlib
import inspect
import linecache
import os
import re
import sys
import threading
import time
import traceback
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib import import_module
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Self

from dicesim.core.errors import DicesimError, InputError, RulesError, printable, quoted, suggestion, warn
from dicesim.core.files import PathLike, is_file, read_text
from dicesim.host.rules import BOTS, MAX_PLAYERS, Bot, Rules, SceneRules, rule_types
from dicesim.host.table import MisuseError

USUAL_GAME, USUAL_RULES = "dice-attack", "DiceAttack"
# These are named, and not imported, as they are built on the host.
OURS = {
    USUAL_RULES: "dicesim.games.dice_attack",
    "Diceland": "dicesim.games.diceland.game",
    **{name: f"dicesim.games.{name.lower()}" for name in ("Arena", "Bounce", "House", "Siege")},
}
SCENES = {"": "dicesim.host.showing.views:TableView", "Diceland": "dicesim.games.diceland.view:DicelandView"}
# While a bot only imagines the game, what its rules print would mislead.
IMAGINING = ContextVar("IMAGINING", default=False)

_MAX_BYTES, _MOST_FRAMES = 1_000_000, 6

RulesLike = PathLike | type[Rules] | type[Bot] | Sequence[type[Rules] | type[Bot]]


@dataclass(frozen=True)
class Code:
    """A file goes to workers as its text, so they need no copy of it, and a later edit changes nothing."""

    name: str = USUAL_RULES  # of the class of the rules
    is_own: bool = False  # that class is the user's
    file: str = ""
    source: str = ""
    given: tuple[type, ...] = ()  # classes, in place of a file

    @classmethod
    def of(cls, rules: "RulesLike | Code | None") -> "Code":
        """Its rules are yet to be `chosen`."""
        if rules is None or isinstance(rules, Code):
            return rules or cls()
        if isinstance(rules, str | os.PathLike):
            if Path(rules).suffix.lower() != ".py" or not is_file(Path(rules)):
                fix = "Give `rules=` one that ends in .py."
                raise InputError(f"{rules}: there is no such Python file. {fix}")
            code = cls(file=os.fspath(rules), source=read_text(Path(rules), _MAX_BYTES))
            if not code.classes:
                fix = "Write one that begins: class MyGame(dicesim.Rules):"
                raise InputError(f"{rules}: it has no class of rules, and no bot. {fix}")
            return code
        given: tuple[Any, ...] = tuple(rules) if isinstance(rules, Sequence) else (rules,)
        if not given:
            raise InputError("`rules=` takes a Python file, or subclasses of dicesim.Rules and dicesim.Bot.")
        names = {each.__name__ for each in given}
        beside = map(_classes_in, filter(None, (sys.modules.get(each.__module__) for each in given)))
        bots = (bot for each in beside for bot in each if issubclass(bot, Bot) and bot.__name__ not in names)
        return cls(given=tuple(dict.fromkeys((*given, *bots))))

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the classes that it has found, which another process must make for itself."""
        return Code, (self.name, self.is_own, self.file, self.source, self.given)

    @property
    def classes(self) -> tuple[type, ...]:
        """The user's."""
        return _run(self.file, self.source) if self.file else self.given

    @property
    def own_rules(self) -> dict[str, type[Rules]]:
        return {plain_name(each.__name__): each for each in self.classes if issubclass(each, Rules)}

    @cached_property
    def rules(self) -> type[Rules]:
        return self.own_rules[plain_name(self.name)] if self.is_own else _ours(self.name)

    @cached_property
    def bots(self) -> dict[str, type[Bot]]:
        """By their names in lower case."""
        found = dict(self.rules.bots) if issubclass(self.rules, SceneRules) else dict(BOTS)
        return found | {each.__name__.lower(): each for each in self.classes if issubclass(each, Bot)}

    @property
    def seats(self) -> list[int]:
        seats = self.rules.seats
        listed = seats if isinstance(seats, Sequence | set) else [seats]
        return [count for count in range(1, MAX_PLAYERS + 1) if count in listed]

    @property
    def seats_text(self) -> str:
        """Such as "2 to 6 players"."""
        first, *others = seats = self.seats
        if len(seats) > 2 and seats[-1] - first == len(others):
            return f"{first} to {seats[-1]} players"
        return f"{' or '.join(map(str, seats))} player{'s' * (seats != [1])}"

    @property
    def digest(self) -> str:
        text = self.source + "".join(map(_source_of, self.given))
        return hashlib.sha256(text.encode()).hexdigest()[:16] if self.classes else ""

    @cached_property
    def uses_points(self) -> bool:
        """As the rules say, or else whether they read a die's points."""
        if self.rules.uses_points is not None:
            return bool(self.rules.uses_points)
        return self.reads("points")

    def reads(self, *names: str) -> bool:
        """Whether the rules read any of these attributes of a die. With no source to tell, they may."""
        return self._attributes is None or not self._attributes.isdisjoint(names)

    @cached_property
    def _attributes(self) -> set[str] | None:
        texts = [_source_of(sys.modules.get(each.__module__)) for each in self.rules.__mro__[:-2]]
        return set(re.findall(r"\.(\w+)", "".join(texts))) if all(texts) else None

    @property
    def files(self) -> set[str]:
        """Those of the user's, as frames name them."""
        members = (each for given in self.given for base in given.__mro__ for each in vars(base).values())
        functions = (each for each in members if inspect.isfunction(each) and not _is_ours(each))
        return {self.file} if self.file else {each.__code__.co_filename for each in functions}

    def chosen(self, name: str | None) -> Self:
        """With the rules of this name. With none, the user's only class, or else the usual rules."""
        own = self.own_rules
        # A class that others only build on is no game.
        bases = {base for each in own.values() for base in each.__mro__[1:]}
        games = [each for each in own.values() if each not in bases]
        if name is None and len(games) > 1:
            names = ", ".join(each.__name__ for each in games)
            raise InputError(f"there are several games: {names}. Choose one with `params=` rules.name=NAME.")
        name = name or (games[0].__name__ if games else USUAL_RULES)
        if found := own.get(plain_name(name)):
            return replace(self, name=found.__name__, is_own=True).checked()
        if own and plain_name(name) not in map(plain_name, OURS):
            fix = suggestion(name, [each.__name__ for each in own.values()])
            raise InputError(f"{self.file or '`rules=`'} has no class {quoted(name)}. {fix}")
        if games:
            doubt = f"{games[0].__name__} is not used, as the game's [rules] have the name {quoted(name)}."
            warn(doubt)
        return self.with_ours(name)

    def with_ours(self, name: str) -> Self:
        if ours := next((each for each in OURS if plain_name(each) == plain_name(name)), None):
            return replace(self, name=ours, is_own=False).checked()
        fix = "Give `rules=` the Python file that has them."
        raise InputError(f"the rules {quoted(name)} are not ours. {fix}")

    def checked(self) -> Self:
        """What would otherwise fail inside dicesim, where no line of the user's could be shown."""
        with self.blaming():
            for each in self.classes:
                _check_methods(each, Bot if issubclass(each, Bot) else Rules)
            try:
                rule_types(self.rules)
            except NameError as error:
                raise MisuseError(f"an annotation of {self.name} cannot be read: {error}.") from None
            if self.rules.round is Rules.round:
                raise MisuseError(f"{self.name} has no method round(self, table). Write one.")
            words: Any = self.rules.totals_are
            if not (isinstance(words, tuple | list) and [type(each) for each in words] == [str, str]):
                raise MisuseError(f'{self.name}.totals_are must be two words, such as ("life", "lives").')
            if not self.seats:
                fix = f"Give, say, range(2, {MAX_PLAYERS + 1})."
                raise MisuseError(f"{self.name}.seats allows no game. {fix}")
        return self

    @contextmanager
    def blaming(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise self.blamed(error) from None

    @contextmanager
    def keeping_to_itself(self) -> Iterator[None]:
        """Refuse rules that change, meanwhile, what all their games share."""
        before = self._shared()
        yield
        for name, text in self._shared().items():
            if text != before.get(name):
                fault = f"{self.name} changes {name}, which all games share, even those that bots imagine."
                raise MisuseError(f"{fault} Keep it in self, and set it in start.", self.rules.round)

    def _shared(self) -> dict[str, str]:
        """The values of the classes of the rules, and of the names that they use in their files."""
        found: dict[str, Any] = {}
        for own in (each for each in self.rules.__mro__[:-1] if not _is_ours(each)):
            words = set(re.findall(r"\w+", self.source or _source_of(own)))
            in_file = getattr(sys.modules.get(own.__module__), "__dict__", {})
            found |= {name: each for name, each in in_file.items() if name in words}
            found |= {f"{own.__name__}.{name}": each for name, each in vars(own).items() if name[:2] != "__"}
        return {name: _state_of(each) for name, each in found.items()}

    def blamed(self, error: BaseException, when: str = "") -> BaseException:
        """A mistake in the user's code, with its line and a short traceback. Any other error is as it was."""
        files = self.files
        frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename in files]
        if isinstance(error, MisuseError) and (code := getattr(error.function, "__code__", None)):
            frames.append(traceback.FrameSummary(code.co_filename, code.co_firstlineno, code.co_name))
        if isinstance(error, SyntaxError) and error.filename in files:
            frames.append(traceback.FrameSummary(self.file, error.lineno, "<module>"))
        if isinstance(error, RulesError | MemoryError) or not (frames or isinstance(error, MisuseError)):
            return error
        words = error.msg if isinstance(error, SyntaxError) else str(error)
        if not isinstance(error, MisuseError | DicesimError):
            words = f"{type(error).__name__}: {words}".removesuffix(": ")
        if isinstance(error, AttributeError) and error.name and error.obj is not None:
            known = [name for name in dir(error.obj) if not name.startswith("_")]
            words += f". {suggestion(error.name, known)}"
        place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else self.file or self.name
        shown = {(each.lineno, each.name): each.line for each in frames[-_MOST_FRAMES:]}
        lines = [f"  line {number}, in {name}: {text}"[:200] for (number, name), text in shown.items()]
        return RulesError("\n".join(map(printable, filter(None, [f"{place}: {words[:500]}", *lines, when]))))


def plain_name(name: str) -> str:
    """So that "Dice Attack!" names DiceAttack."""
    return re.sub(r"[\W_]", "", name).casefold()


def named(place: str) -> Any:
    module, _, name = place.partition(":")
    return getattr(import_module(module), name)


def _ours(name: str) -> type[Rules]:
    rules: type[Rules] = named(f"{OURS[name]}:{name}")
    return rules


def _check_methods(own: type, base: type) -> None:
    usual = {name: each for name, each in vars(base).items() if inspect.isfunction(each)}
    for name, model in (usual | {"__init__": lambda self: None}).items():
        method, parameters = getattr(own, name), list(inspect.signature(model).parameters)
        if not callable(method):
            raise MisuseError(f"{own.__name__}.{name} must be a method. Give your value another name.")
        if inspect.isgeneratorfunction(method) or inspect.iscoroutinefunction(method):
            raise MisuseError("it must be a plain function. Remove its yield or async.", method)
        try:
            inspect.signature(method).bind(*parameters)
        except TypeError:
            raise MisuseError(f"it must begin: def {name}({', '.join(parameters)}):", method) from None


def _source_of(thing: Any) -> str:
    with suppress(OSError, TypeError):  # what was typed at a prompt has none
        return inspect.getsource(thing)
    return ""


def _state_of(thing: Any) -> str:
    is_bare = (text := repr(thing)) == object.__repr__(thing) and not _is_ours(type(thing))
    return repr(getattr(thing, "__dict__", thing)) if is_bare else text


def _is_ours(thing: Any) -> bool:
    return str(thing.__module__).startswith("dicesim.")


def _classes_in(module: ModuleType) -> tuple[type, ...]:
    classes = dict.fromkeys(each for each in vars(module).values() if isinstance(each, type))
    return tuple(each for each in classes if issubclass(each, Rules | Bot) and not _is_ours(each))


def _print(*words: object, **how: Any) -> None:
    if not IMAGINING.get():
        print(*words, file=how.pop("file", sys.stderr), **how)  # not in --json


@lru_cache(maxsize=16)
def _run(file: str, source: str) -> tuple[type, ...]:
    module = ModuleType(f"dicesim_rules_{hashlib.sha256(source.encode()).hexdigest()[:16]}")
    module.__file__, sys.modules[module.__name__] = file, module  # annotations are looked up there
    vars(module)["print"] = _print
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    with Code(file=file).blaming():
        exec(compile(source, file, "exec"), vars(module))
    return _classes_in(module)


# --- Stopping a user's code that would never come back, as in `while True: pass`.
# Counting its lines would slow every game. So the first such loop is caught by the clock, and only from then
# on are lines counted, which stops each of the others far sooner.

RULES_SECONDS, BOT_SECONDS = 5, 30  # of the processor's time, so a debugger may wait
_LINES_A_SECOND, _TICK = 40_000, 0.25


class Stuck(BaseException):
    """Not an Exception, so that the user's code does not catch it by accident."""


class Watchdog:
    """For the code in `files`, in the thread that enters it."""

    def __init__(self, files: Collection[str]) -> None:
        self._files, self._closed = files, threading.Event()
        self._step: list[int] | None = None  # the seconds allowed. Each step is a new list
        self._has_fired, self._lines_left, self._old_tracer = False, 0, sys.gettrace()

    def __enter__(self) -> Self:
        if self._files:
            threading.Thread(target=self._watch, args=[threading.get_ident()], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.allow(0)
        self._closed.set()

    def allow(self, seconds: int) -> None:
        """From now until the next call. With 0, nothing is watched."""
        self._step = [seconds] if seconds else None
        if self._has_fired:
            self._lines_left = seconds * _LINES_A_SECOND
            sys.settrace(self._count if seconds else self._old_tracer)
            frame = sys._getframe().f_back
            while frame:  # those that are under way already
                frame.f_trace = self._count if frame.f_code.co_filename in self._files else frame.f_trace
                frame = frame.f_back

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For work of our own that the user's code has asked for. What it has used so far is forgotten."""
        seconds = self._step[0] if self._step else 0
        self.allow(0)
        try:
            yield
        finally:
            self.allow(seconds)

    def _count(self, frame: FrameType, *_: Any) -> Any:
        if frame.f_code.co_filename not in self._files:
            return None
        self._lines_left -= 1
        if self._lines_left < 0 and self._step:
            raise Stuck
        return self._count

    def _watch(self, thread: int) -> None:
        seen, since = None, 0.0
        while not self._closed.wait(_TICK):
            if (step := self._step) is not seen:
                seen, since = step, time.process_time()
            elif step and time.process_time() - since > step[0] and step is self._step:
                self._has_fired = True
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Stuck))
