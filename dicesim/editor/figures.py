"""The panel of what the board comes to: its odds and goals, its sliders, its problems, and the long tasks."""

from collections.abc import Callable, Sequence
from functools import partial

from imgui_bundle import imgui

from dicesim.core import defaults
from dicesim.core.errors import InputError
from dicesim.core.stats import Estimate, Share
from dicesim.core.units import parse_length
from dicesim.design.goals import (
    ESCAPE_RATE,
    FACE_MEMORY,
    MEAN_POINTS,
    MISS_RATE,
    STUCK_RATE,
    Goal,
    goal_key,
    goals_of,
    hands_for,
    is_of_a_zone,
    is_share,
    share_of,
)
from dicesim.editor import tasks, values, widgets
from dicesim.editor.canvas import Canvas, blamed
from dicesim.editor.draft import Draft
from dicesim.editor.editor import Editor
from dicesim.editor.odds import FOULS, Odds, is_as_in_the_goals
from dicesim.editor.widgets import BAD, DIM, DOUBTFUL, GOOD, TEXT, Typing
from dicesim.model.board_file.fields import evaluate, words_in_file
from dicesim.model.board_file.schema import Param

_MARKS = {
    "reached": ("\u2713", GOOD, "The goal is met"),
    "within sampling error": ("?", DOUBTFUL, "Too close to tell"),
    "NOT reached": ("\u2717", BAD, "The goal is not met"),
}
# A table scrolls if it would leave no room for these.
_LEAST_ROWS, _SLIDERS_IN_VIEW, _OTHER_LINES = 5, 5, 4
_FOR_TASKS = 92  # points, below the rest
_ANY_FACE = "any"
_MEANINGS = {
    STUCK_RATE: "Dice that stop inside a tower",
    ESCAPE_RATE: "Dice that come out, but leave the board",
    FACE_MEMORY: "The least share of the results that would have to change for every face to be as likely",
}


class Figures:
    def __init__(self, editor: Editor, canvas: Canvas, typing: Typing) -> None:
        self._editor, self._canvas, self._typing = editor, canvas, typing
        self._options = {
            "minutes": f"{defaults.TUNING_SECONDS / 60:g}",
            "card": "2 mm",
            "paper": defaults.PAPER,
        }

    def show(self) -> None:
        draft = self._editor.draft
        imgui.begin_child("figures", (0, -_FOR_TASKS))
        self._switches(draft)
        self._odds(draft)
        self._problems(draft)
        if draft.game.ranges:
            imgui.separator_text("Parameters")
        for name, param in draft.game.ranges.items():
            self._slider(name, param)
        imgui.end_child()
        imgui.separator()
        self._tasks(draft)

    def _switches(self, draft: Draft) -> None:
        editor, board, usual = self._editor, draft.board, hands_for(draft.game.goals)[0]
        for key, title, names, own in (
            ("hand", "Hand", editor.hands, usual),
            ("launch", "From", [zone.name for zone in board.launch_zones], board.launch_zone.name),
            ("die", "Die", [die.name for die in board.dice], board.die.name),
        ):
            if names[1:]:
                widgets.label(title)
                if chosen := widgets.choice(key, editor.choices[key] or own, names):
                    editor.choices[key] = None if chosen == own else chosen
        face, is_for_drops = (
            draft.game.goals.face_up,
            "drop" in board.launch_zone.styles and not board.is_all_prisms,
        )
        if (face or is_for_drops) and is_as_in_the_goals(draft.game, editor.subject):
            widgets.label("Face up")
            faces = [_ANY_FACE, *map(str, range(1, board.die.sides + 1))]
            if chosen := widgets.choice("face", str(face or _ANY_FACE), faces):
                editor.apply(partial(values.with_face_up, face=faces.index(chosen) or None))
            widgets.tip("Drop every die with this face up, to see how well the tower mixes them")

    def _odds(self, draft: Draft) -> None:
        editor, live, game = self._editor, self._editor.odds, draft.game
        goals, before = goals_of(game), editor.before
        zones = dict.fromkeys(part.zone for part in draft.board.parts if part.zone)
        usual = [MEAN_POINTS, *map(share_of, zones), MISS_RATE]
        own = goals if is_as_in_the_goals(game, editor.subject) else None
        usual += [] if draft.board.is_all_prisms else [STUCK_RATE, ESCAPE_RATE]
        if draft.board.launch_zones:
            self._table("Single throws", usual, live.now, before and live.of_throws.get(before), own)
        _, editor.holds_before = imgui.checkbox("Hold", editor.holds_before)
        widgets.tip(
            "Before is the board before your last edit. Hold it, to compare several edits with one board"
        )
        imgui.same_line()
        widgets.say(live.progress or "Each \u00b1 is a 95% interval.", DIM)
        if game.is_played:
            first = [*(goal.measure for goal in goals), "rounds"]
            self._table(
                "Whole games", first, live.games, before and live.of_games.get(before.in_games), goals
            )

    def _table(
        self,
        title: str,
        usual: list[str],
        now: Odds | None,
        before: Odds | None,
        goals: Sequence[Goal] | None,
    ) -> None:
        """With no `goals`, it has no column for them."""
        measured, wanted = now.measured if now else {}, {goal.measure: goal for goal in goals or ()}
        is_current = bool(now and now.subject in (subject := self._editor.subject, subject.in_games))
        imgui.separator_text(
            f"{title}: {now.told}" if now and measured else f"{title}: starting" if not now else title
        )
        if now and not measured:
            widgets.say(now.told, BAD)
        # Odds that are out of date may be of zones that have gone.
        rows = list(
            dict.fromkeys(
                [*usual, *wanted, *(name for name in measured if is_current or not is_of_a_zone(name))]
            )
        )
        game, pitch = self._editor.draft.game, imgui.get_frame_height_with_spacing()
        lines = imgui.get_window_height() / pitch - min(len(game.ranges), _SLIDERS_IN_VIEW) - _OTHER_LINES
        most = max(_LEAST_ROWS, int(lines / (1 + game.is_played)) - 2)
        flags = imgui.TableFlags_.row_bg | (imgui.TableFlags_.scroll_y if len(rows) > most else 0)
        height = (most + 1) * pitch * (len(rows) > most)
        headings = {"": 1.25, "Before": 1, "Now": 1} | ({} if goals is None else {"Goal": 1.25})
        if not imgui.begin_table(title, len(headings), flags, (0, height)):
            return
        for heading, share in headings.items():
            imgui.table_setup_column(heading, imgui.TableColumnFlags_.width_stretch, share)
        imgui.table_setup_scroll_freeze(0, 1)
        imgui.table_headers_row()
        for name in rows:
            imgui.table_next_row()
            imgui.table_next_column()
            imgui.align_text_to_frame_padding()
            imgui.text(
                widgets.plain(
                    name.removeprefix(share_of("")) if is_of_a_zone(name) else name.replace("_", " ")
                )
            )
            widgets.tip(_MEANINGS.get(name, name))
            _cell(before.measured.get(name) if before else None, DIM)
            _cell(found := measured.get(name), TEXT if is_current else DIM)
            if goals is not None and name != FOULS:
                imgui.table_next_column()
                self._goal(name, wanted.get(name), found, is_current and bool(now and now.has_best_aim))
        imgui.end_table()

    def _goal(self, name: str, goal: Goal | None, found: Estimate | None, is_sure: bool) -> None:
        in_per_cent = isinstance(found, Share) or is_share(name)

        def enter(text: str) -> None:
            self._editor.apply(
                lambda draft: values.with_goal(draft, ("goals", *goal_key(name)), text, in_per_cent)
            )

        imgui.set_next_item_width(-18)
        self._typing.field(
            f"goal {name}", values.goal_text(goal.low, goal.high, in_per_cent) if goal else "", enter
        )
        widgets.tip(f"Type a goal, such as {'15 to 35%' if in_per_cent else '7 to 9'}")
        if goal and found:
            mark, color, told = _MARKS[goal.verdict(found)]
            imgui.same_line(0, 4)
            imgui.text_colored(color if is_sure else (*color[:3], 0.5), mark)
            widgets.tip(told)

    def _problems(self, draft: Draft) -> None:
        if faults := self._editor.faults:
            imgui.separator_text("Problems")
        for fault in faults:
            widgets.say(fault.message[:1].upper() + fault.message[1:], BAD if fault.fatal else DOUBTFUL)
            if imgui.is_item_clicked() and (pick := blamed(draft, fault)):
                self._editor.apply(partial(Draft.picking, picks=[pick]))
                self._canvas.bring_into_view()

    def _slider(self, name: str, param: Param) -> None:
        def slide(value: float) -> None:
            self._editor.preview(lambda draft: values.with_params(draft, {name: value}))

        def enter(key: str, text: str) -> None:
            self._editor.apply(lambda draft: values.with_range_end(draft, name, key, text))
            if (now := self._editor.draft.game.ranges[name]).value != param.value:
                told = (
                    f"from {param.value:g} to {now.value:g}, as its range is now {now.min:g} to {now.max:g}"
                )
                self._editor.tell(f"{name} has gone {told}.")

        imgui.align_text_to_frame_padding()
        imgui.text(widgets.plain(name))
        imgui.same_line(max(110, imgui.get_item_rect_size().x + 12))
        if name not in words_in_file(self._editor.draft.text):
            if widgets.button(f"Remove##{name}", "Nothing in the file uses it"):
                self._editor.apply(lambda draft: draft.with_value(("params", name), None))
            return
        # Without a range, its slider spans what it was as the drag began.
        usual = self._editor.file.settled.game.ranges.get(name, param).value
        ends = param.choices or ([0, 2 * usual or 10] if param.min is None else [param.min, param.max or 0])
        low, high = min(ends), max(ends)
        imgui.set_next_item_width(-96)
        is_changed, value = imgui.slider_float(f"##{name}", param.value, low, high, "%.6g")
        widgets.tip("Ctrl+click to type a value")
        if is_changed:
            slide(
                float(f"{value:.6g}")
                if imgui.get_io().want_text_input
                else values.on_a_step(value, low, high, param.step)
            )
        for key in () if param.choices else ("min", "max"):
            imgui.same_line(0, 4)
            imgui.set_next_item_width(44)
            end = getattr(param, key)
            self._typing.field(f"{key} {name}", "" if end is None else f"{end:g}", partial(enter, key), key)
            widgets.tip("Tune may try the values between these two. Empty one to keep the value as it is")

    def _tasks(self, draft: Draft) -> None:
        if task := self._editor.task:
            imgui.progress_bar(task.share, (-60, 0), "")
            imgui.same_line()  # where no other button is once the task has ended
            if widgets.button("Stop", width=-1):
                self._editor.stop()
            widgets.say(
                task.progress + ". It ends early if the goals are met." * task.progress.startswith("Search")
            )
            return
        self._task("Tune", "Search the parameters for values that meet the goals", self._tuning)
        self._option("minutes", "for at most", "minutes")
        self._task("Report", "Write a page of charts, and open it", lambda _: tasks.report)
        self._task("Kit", "Write pages to print and cut out, and open them", self._kit)
        self._option("card", "from card of", "on")
        imgui.same_line()
        imgui.set_next_item_width(76)
        self._options["paper"] = (
            widgets.choice("paper", self._options["paper"], [*defaults.PAPERS]) or self._options["paper"]
        )

    def _task(self, title: str, help_text: str, work: Callable[[Draft], tasks.Work]) -> None:
        if widgets.button(title, help_text, width=76):
            self._editor.do(lambda: self._editor.start(work(self._editor.draft)))

    def _option(self, name: str, before: str, after: str) -> None:
        imgui.same_line()
        imgui.text_colored(DIM, before)
        imgui.same_line()
        imgui.set_next_item_width(62)
        _, self._options[name] = imgui.input_text(
            f"##{name}", self._options[name], imgui.InputTextFlags_.auto_select_all
        )
        imgui.same_line()
        imgui.text_colored(DIM, after)

    def _tuning(self, draft: Draft) -> tasks.Work:
        if not any(param.choices or param.min != param.max for param in draft.game.ranges.values()):
            fix = (
                "Give a parameter a min and a max, or select a part and press ~ beside a value that may vary."
            )
            raise InputError(f"There is nothing to tune yet. {fix}")
        if not goals_of(draft.game):
            raise InputError("There is no goal to tune for. Type one in the table of odds.")
        if (minutes := evaluate(self._options["minutes"], {})) <= 0:
            raise InputError("Give Tune some time, such as 5 minutes.")
        return partial(tasks.tune, minutes)

    def _kit(self, draft: Draft) -> tasks.Work:
        card = self._options["card"].strip()
        return partial(tasks.kit, parse_length(card, "the card") if card else None, self._options["paper"])


def _cell(found: Estimate | None, color: widgets.Color) -> None:
    imgui.table_next_column()
    if found:
        shown = (
            found.times(100).with_margin(".1f" if found.margin < 0.1 else ".0f").replace(" ", "% ")
            if isinstance(found, Share)
            else found.with_margin()
        )
        imgui.text_colored(color, shown)
        widgets.tip(found.formatted(".1%" if isinstance(found, Share) else ".2f"))
