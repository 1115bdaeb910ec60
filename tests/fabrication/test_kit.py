"""Kits: their pieces make the board, and their pages and sheets have those pieces."""

import math
import re
from collections import Counter
from contextlib import closing

import numpy as np
import pypdfium2
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import dicesim
from dicesim import DicesimWarning
from dicesim.core.units import parse_length
from dicesim.fabrication.kit.packing import pack
from dicesim.fabrication.kit.pdf.piece_pages import pages_of
from dicesim.host.export import rule_sheet
from dicesim.model.dice import face_up
from tests.core import rotations
from tests.core.units import MM
from tests.fabrication.kits import AWKWARD, FIELD, kit, listing, moved
from tests.model.loading import BUILT_IN, board_from
from tests.scenes import part
from tests.scoring.rests import lying, scores


def is_inside(piece, use, points):
    """Whether the flat piece, of its own thickness and put where the steps put it, fills each point."""
    cut = use.cut
    assert cut.to_board[:3, :3] @ cut.to_board[:3, :3].T == pytest.approx(np.eye(3))
    x, y, z, _ = np.linalg.inv(cut.to_board) @ np.column_stack([points, np.ones(len(points))]).T
    if cut.bend:
        above = shapely.points(points[:, :2])
        x, z = (
            shapely.line_locate_point(cut.bend, above),
            shapely.distance(cut.bend, above) - cut.thickness / 2,
        )
    on_sheet = use.to_piece @ [x, y, np.ones(len(x))]
    return shapely.contains_xy(piece.shape, *on_sheet[:2]) & (-cut.thickness <= z) & (z <= 0)


def assert_builds(found, number, board):
    """At points in and around each solid part, one piece is where the part is, and none is anywhere else."""
    uses = [
        (piece, use)
        for piece in found.pieces
        for use in piece.uses
        if use.board == number
        and use.cut.of not in found.boards[number].setting_out.tools
        and use.cut.thickness
    ]
    assert all(count <= piece.count for piece, count in Counter(piece for piece, _ in uses).items())
    solids, random = (
        [each for each in (*board.parts, board.launch_zone) if not each.printed],
        np.random.default_rng(1),
    )
    for solid in solids:
        left, near, right, far = solid.outline.buffer(2 * MM).bounds
        points = random.uniform((left, near, solid.base), (right, far, solid.highest + 2 * MM), (3000, 3))
        wanted, hollow = np.zeros((2, len(points)), bool)
        for each in solids:
            depth = each.top.at(points) - points[:, 2]
            inside = (
                shapely.contains_xy(each.outline, *points.T[:2]) & (depth > 0) & (points[:, 2] > each.base)
            )
            wanted |= inside
            hollow |= inside & (not each.top.is_level) & (depth > 2 * MM)
        built = np.sum([is_inside(piece, use, points) for piece, use in uses], axis=0)
        assert np.sum((built != wanted) & ~(hollow & (built == 0))) <= 0.03 * wanted.sum(), solid.name


@pytest.mark.parametrize("name", [*BUILT_IN, "cascade", "awkward"])
def test_the_cut_pieces_build_the_board(name):
    board = board_from(AWKWARD) if name == "awkward" else dicesim.load_board(name)
    assert_builds(kit(board, stock=(3 if name == "tower" else 2) * MM), 0, board)


def test_the_check_of_a_build_notices_a_missing_layer():
    found = kit(2)
    next(piece for piece in found.pieces if piece.name == "backstop").uses.pop()
    with pytest.raises(AssertionError):
        assert_builds(found, 0, dicesim.load_board(2))


@settings(max_examples=25)
@given(
    size=st.tuples(st.integers(1, 40), st.integers(1, 40)),
    heights=st.tuples(st.integers(1, 15), st.integers(0, 15)),
    is_a_ramp=st.booleans(),
    turn=st.integers(0, 359),
)
def test_any_block_wall_or_ramp_is_built(size, heights, is_a_ramp, turn):
    near, far = (2 * each for each in heights)
    shape = {"rect": [2 * size[0], 2 * size[1]], "thickness": near}
    if is_a_ramp:
        shape = {"rect": [20 + 2 * size[0], 80 + 2 * size[1]], "thickness": [near, far]}
    board = board_from(f"format = 1\n{FIELD}" + part("it", at=[0, 150], rotate=turn, on="field", **shape))
    assert_builds(kit(board), 0, board)


def test_walls_stand_on_edge_and_pegs_are_dowel():
    assert listing(kit(board_from(AWKWARD))) >= {
        ("slant", "90 \u00d7 25", "2 mm card", 2),
        ("pen", "64 \u00d7 15", "2 mm card", 2),
        ("pen", "40 \u00d7 15", "2 mm card", 2),
        ("tee", "60 \u00d7 9", "2 mm card", 1),
        ("tee", "28 \u00d7 9", "2 mm card", 1),
        ("dais", "80 \u00d7 70", "2 mm card", 3),
        ("post", "20 long", "10 mm dowel", 1),
        ("chute slope", "40 \u00d7 70.9", "2 mm card", 1),
    }


def test_a_curved_wall_is_a_strip_for_each_layer():
    lengths = [cut.shape.bounds[2] / MM for cut in kit(board_from(AWKWARD)).boards[0].cuts if cut.bend]
    assert lengths == pytest.approx([math.radians(140) * radius for radius in (59, 57)], abs=0.3)


def test_a_ramp_rests_on_its_props():
    cuts = {cut.form: cut for cut in kit(3).boards[0].cuts if cut.of.name == "ramp"}
    prop, slope = cuts["prop"], cuts["slope"]
    corners = shapely.get_coordinates(prop.shape)
    placed = prop.to_board @ [*corners.T, np.zeros(len(corners)), np.ones(len(corners))]
    assert placed[2].min() == pytest.approx(0)
    assert (np.linalg.inv(slope.to_board) @ placed)[2].max() == pytest.approx(-2 * MM)


def test_a_ramp_that_narrows_to_a_point_still_has_props_apart():
    props = [
        cut for cut in kit(board_from(AWKWARD)).boards[0].cuts if (cut.of.name, cut.form) == ("spike", "prop")
    ]
    assert np.ptp([prop.to_board[0, 3] for prop in props]) > 10 * MM


def test_marks_name_what_goes_there_and_loose_pieces_get_a_stencil():
    found = kit(board_from(AWKWARD))
    labels = {piece.name: piece.label for piece in found.pieces}
    assert {f"3\u00d7{labels['dais']}", labels["slant"]} <= {
        each.text for each in found.marks[found.pieces[0]].words
    }
    assert "stencil" not in labels
    turned = part("isle", rect=[50, 30], at=[200, 50], rotate=40, thickness=2)
    found = kit(board_from(f"format = 1\n{FIELD}{turned}"))
    [stencil] = [piece for piece in found.pieces if piece.name == "stencil"]
    assert (found.steps[0][0].title, len(found.marks[stencil].dashed)) == ("stencil", 2)


def test_a_piece_on_a_wall_is_placed_in_words_and_a_felt_wall_is_of_card():
    wall = part("wall", rect=[90, 4], at=[0, 200], on="field", thickness=20, material="felt")
    cap = part("cap", rect=[20, 4], at=[30, 200], on="wall", thickness=2)
    found = kit(board_from(f"format = 1\n{FIELD}{wall}{cap}"))
    assert ("wall", "90 \u00d7 20", "2 mm card", 2) in listing(found)
    assert ("thin felt" in found.steps[0][1].words, "30 mm right of" in found.steps[0][2].words) == (
        True,
        True,
    )


@pytest.mark.parametrize("name", ["cups", "patch", "mat"])
def test_felt_is_cut_away_under_what_stands_on_it_and_covers_all_else(name):
    on = {} if name == "mat" else {"on": "field"}
    patch = part("patch", rect=[200, 200], at=[0, 150], thickness=0, material="felt", multiplier=2, **on)
    wall = part("wall", radius=40, inner_radius=38, at=[0, 150], thickness=20, **on)
    board = (
        dicesim.load_board(name)
        if name == "cups"
        else board_from(f"format = 1\n{FIELD * bool(on)}{patch}{wall}")
    )
    found = kit(board)
    cuts, [wanted, *_] = found.boards[0].cuts, [each for each in board.parts if each.material.name == "felt"]
    felt = shapely.union_all([cut.shape for cut in cuts if cut.material == "felt"])
    feet = shapely.union_all([cut.of.outline for cut in cuts if cut.form == "wall"])
    assert (felt ^ (wanted.outline - feet)).area < 1e-12
    assert {cut.material for cut in cuts if cut.thickness} == {"card"}
    steps = [cut for step in found.steps[0] for cut in step.cuts]
    assert len(steps) == len(cuts)


def test_a_wall_on_a_felt_table_is_glued_to_card_beneath():
    text = "format = 1\n" + part("wall", rect=[90, 4], at=[0, 2], thickness=20)
    steps = (kit(board_from(text, params={"table.material": each})).steps[0] for each in ("felt", "wood"))
    assert ["card laid under the felt" in each[0].words for each in steps] == [True, False]


def test_a_game_is_one_kit_in_which_shared_pieces_are_cut_once():
    found = kit(1, 2, 3)
    assert listing(found) >= {
        ("field", "340 \u00d7 320", "2 mm card", 1),
        ("backstop", "340 \u00d7 30", "2 mm card", 2),
        ("summit, keep", "120 \u00d7 100", "2 mm card", 3),
        ("coin, crown", "36 across", "2 mm card", 1),
        ("launch zone", "200 \u00d7 200", "2 mm card", 1),
        ("gauge for the gap", "20 \u00d7 304.8", "2 mm card", 1),
        ("ditch", "97.5 \u00d7 181", "paper", 2),
    }
    for number in range(3):
        board = dicesim.load_board(number + 1)
        assert_builds(found, number, board)
        # Each zone's points are on whatever is uppermost there: its card, or paper.
        faces = {use.cut: piece.face for piece in found.pieces for use in piece.uses if use.cut.face}
        showing = [
            each.part.caption
            for cut in found.boards[number].own_cuts
            if cut in faces
            for each in faces[cut].painted
        ]
        assert sorted(filter(None, showing)) == sorted(each.caption for each in board.parts if each.caption)


def test_a_part_that_the_stock_cannot_make_is_told_or_gets_card_of_its_own():
    board = board_from(
        f"format = 1\n{FIELD}" + part("step", rect=[50, 50], at=[0, 99], on="field", thickness=5)
    )
    with pytest.warns(DicesimWarning, match='"step" is 4 mm high in the kit, not 5 mm'):
        assert ("step", "50 \u00d7 50", "2 mm card", 2) in listing(kit(board))
    assert ("step", "50 \u00d7 50", "5 mm card", 1) in listing(kit(board, stock=None))


def test_a_gap_of_nothing_has_no_gauge_and_no_sign():
    found = kit("cascade")
    assert (found.boards[0].setting_out.seats[0].gauge, found.steps[0][-1].words[-19:]) == (
        None,
        "touching the board.",
    )


@pytest.mark.parametrize("boards", [(1,), (2,), (3,), ("cups",), ("starter",), (1, 2, 3)])
def test_tiles_cover_every_piece_on_few_pages_and_none_is_nearly_blank(boards):
    pieces, room = kit(*boards).to_cut, (194 * MM, 273 * MM)
    pages = pages_of(pieces, room)
    tiles = [tile for page in pages for tile, _ in page]
    for piece in pieces:
        shown = shapely.union_all([shapely.box(*tile.bounds) for tile in tiles if tile.piece is piece])
        assert (piece.shape - shown).area < 1e-12
    filled = [sum(math.prod(tile.size) for tile, _ in page) / math.prod(room) for page in pages]
    assert min(filled) > 0.5
    assert len(pages) <= math.ceil(sum(filled)) + 1


def assert_is_on_one_tile(board, zone, room):
    """And clear of the others, whose edges would be ridges across it."""
    pieces = kit(board).to_cut
    [(piece, painted)] = [
        (piece, each) for piece in pieces if piece.face for each in piece.face.painted if each.name == zone
    ]
    area, pages = moved(painted.outline, piece.face.to_shape), pages_of(pieces, room)
    tiles = [shapely.box(*tile.bounds) for page in pages for tile, _ in page if tile.piece is piece]
    assert all(np.all(np.sort(tile.size) <= np.sort(room) + 3.001 * MM) for page in pages for tile, _ in page)
    assert (piece.shape - shapely.union_all(tiles)).area < 1e-12
    assert [each.contains(area) for each in tiles if each.intersects(area)] == [True]
    return len(pages)


@pytest.mark.parametrize("room", [(194 * MM, 273 * MM), (199.9 * MM, 255.4 * MM)])
def test_no_seam_crosses_the_starters_bull_and_that_takes_no_more_pages(room):
    assert assert_is_on_one_tile("starter", "bull", room) == 4


@settings(max_examples=15)
@given(st.integers(200, 600), st.integers(200, 600), st.integers(5, 45), st.tuples(*[st.floats(-1, 1)] * 2))
def test_no_seam_crosses_the_richest_zone_wherever_it_is(width, depth, radius, place):
    at = ((np.array([width, depth]) / 2 - radius - 1) * place + (0, depth / 2)).round().tolist()
    field = part("field", rect=[width, depth], at=[0, depth / 2], thickness=2, multiplier=1)
    bull = part("bull", radius=radius, at=at, on="field", thickness=0, multiplier=5)
    assert_is_on_one_tile(board_from(f"format = 1\n{field}{bull}"), "bull", (194 * MM, 273 * MM))


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(1, 30), st.integers(1, 20)), min_size=1, max_size=30), st.integers(0, 3)
)
def test_packed_rectangles_are_on_their_page_and_apart(sizes, spread_over):
    pages = pack(sizes, (20, 30), spread_over)
    assert sorted(index for page in pages for index in page.spots) == list(range(len(sizes)))
    for page in pages:
        boxes = [
            shapely.box(x, y, *np.add((x, y), sizes[index][:: -1 if is_turned else 1]))
            for index, (x, y, is_turned) in page.spots.items()
        ]
        assert (shapely.union_all(boxes) & shapely.box(0, 0, 20, 30)).area == sum(each.area for each in boxes)


def texts_of(path):
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in pdf]


def test_a_games_pdf_has_its_list_its_steps_and_its_own_rules(dicesim_cli, tmp_path):
    settings = ["--set", "rules.target=120", "--set", "rules.dice=2", "--set", "die.sides=6"]
    done = dicesim_cli("board", "export", "dice-attack", "--stock", "2mm", "--out", "kit.pdf", *settings)
    assert (done.returncode, done.stderr) == (0, "Wrote kit.pdf\n")
    pages = texts_of(tmp_path / "kit.pdf")
    [rules] = [page for page in pages if "Rules" in page]
    assert re.search(r"backstop 2 2 mm card 340 \u00d7 30", pages[0])
    assert "Assembly: Board 3, Keep 1 ramp" in pages[3]
    for words in (
        "reaches 120",
        "2 dice with 6 sides",
        "board 3 (Keep) once any total is over 100",
        "crown \u00d710",
    ):
        assert words in rules
    assert len(pages) <= 13
    assert (
        dicesim_cli("board", "export", "dice-attack", "--board", 1, "--out", "one.pdf", *settings).returncode
        == 0
    )
    assert "reaches 120" in texts_of(tmp_path / "one.pdf")[2]


@pytest.mark.parametrize(
    ("setting", "words", "absent"),
    [
        ({"rules.rounds": 3}, "After round 3, the highest total wins", "reaches"),
        ({"rules.rerolls": 0}, "is not thrown again", "may throw it"),
        ({"rules.rerolls": 3}, "up to 3 more times", "once more"),
        ({"rules.fouls": False}, "roll it across", "foul"),
        ({"rules.clear_traps": True}, "Pick it up at once", "It stays there"),
        ({"rules.order": "leader_last"}, "lowest first", "highest first"),
        ({"die.sides": 4, "die.faces": [0, 1, 5, -2]}, "bottom face", "top face"),
        ({"die.sides": 4, "die.faces": [0, 1, 5, -2]}, "worth 0, 1, 5, -2", "bonus"),
        ({"parts.bull.multiplier": 0, "parts.bull.bonus": 10}, "+10, a die is worth just that", "plus any"),
        ({"parts.bull.bonus": 10}, "plus any bonus", "whatever its face"),
    ],
)
def test_the_rules_follow_the_games_settings(setting, words, absent):
    text = " ".join(text for _, text in rule_sheet(dicesim.load_game_file(params=setting)).sections)
    assert (words in text, absent in text) == (True, False)


def test_the_rules_say_what_the_classifier_decides_of_close_calls():
    zones = part("spot", rect=[40, 40], at=[0, 50], on="field", thickness=0, multiplier=2) + part(
        "step", rect=[40, 40], at=[0, 150], on="field", thickness=6, multiplier=3
    )
    words = dict(rule_sheet(dicesim.load_game_file(2)).sections)["Close calls"]

    def scored(sides, x, y, z, tilt=0):
        board = board_from(f"format = 1\n[die]\nsides = {sides}\nsize = 16\nedge_radius = 0\n{FIELD}{zones}")
        turn = rotations.about(np.array([1.0, 0, 0]), np.radians([tilt]))
        turn = rotations.compose(turn, face_up(board.die, np.array([4]), np.zeros(1)))
        found = scores(board, lying((x, y, z), turn=turn[0]))
        return found.points[0], found.cocked[0]

    # A d6 that is tilted by 30 degrees, with an edge on the field and its bottom on the step's rim.
    sin, cos = 0.5, math.sqrt(0.75)
    leaning = 0, 130 - 6 * cos / sin + 8 * (cos - sin), 2 + 8 * (sin + cos), 30
    for phrase, die, outcome in [
        ("if any of its bottom lies there", (6, 27.5, 50, 10), (8, False)),
        ("the one where it scores most", (6, 20, 50, 10), (8, False)),
        ("leans on the zone's top edge", (6, *leaning), (12, True)),
        ("A cocked die counts like any other", (6, *leaning), (12, True)),
        ("only overhangs", (12, 27.5, 50, 10), (4, False)),
        ("whose side it only touches", (6, 28, 150, 10), (4, False)),
        ("only other dice hold up is on no zone", (6, 0, 50, 26), (0, False)),
    ]:
        assert (phrase in words, scored(*die)) == (True, outcome), phrase
    four_sided = rule_sheet(dicesim.load_game_file(2, {"die.sides": 4}))
    assert (words[-12:], dict(four_sided.sections)["Close calls"][-14:]) == ("straight up.", "straight down.")


def rules_pages(tmp_path, paragraphs, board=FIELD, paper="a4"):
    """The text of each, once it is known that its letters keep within the margins, and off each other."""
    code = f"import dicesim\nclass Mine(dicesim.Rules):\n    {(2 * chr(10)).join(paragraphs)!r}\n"
    (tmp_path / "mine.py").write_text(code + "    def round(self, table):\n        table.end()\n")
    (tmp_path / "mine.toml").write_text(f'format = 1\n{board}[rules]\nname = "Mine"\n')
    dicesim.export_board(tmp_path / "mine.py", tmp_path / "kit.pdf", paper=paper)
    texts = texts_of(tmp_path / "kit.pdf")
    numbers = [number for number, text in enumerate(texts) if re.match(r"\w+: Rules", text)]
    with closing(pypdfium2.PdfDocument(tmp_path / "kit.pdf")) as pdf:
        for page in (pdf[number] for number in numbers):
            text, (width, height) = page.get_textpage(), page.get_size()
            shown = (n for n in range(text.count_chars()) if text.get_text_range(n, 1).strip())
            letters = shapely.buffer([shapely.box(*text.get_charbox(n)) for n in shown], -0.6)
            assert shapely.box(22, 22, width - 22, height - 22).covers(
                shapely.GeometryCollection(list(letters))
            )
            one, other = shapely.STRtree(letters).query(letters, "intersects")
            assert (one == other).all()
    # The list of parts must count them too.
    assert re.search(rf"field 1 2 mm card 300 \u00d7 300 {numbers[-1] + 2}\b", texts[0])
    return [texts[number] for number in numbers]


@pytest.mark.parametrize(("count", "paper"), [(150, "a4"), (500, "a4"), (700, "letter"), (2500, "a4")])
def test_rules_of_any_length_go_on_to_further_pages(tmp_path, count, paper):
    words = [f"w{number}" for number in range(count)]
    pages = rules_pages(tmp_path, [" ".join(words[:40]), "Then: " + " ".join(words[40:])], paper=paper)
    assert re.findall(r"\bw\d+", " ".join(pages)) == words
    assert ["continued" in page for page in pages] == [False] + [True] * (len(pages) - 1)
    assert (len(pages) == 1, "field \u00d71" in pages[-1]) == (count <= 500, True)


def test_a_long_heading_stays_clear_of_its_paragraph_and_on_its_page(tmp_path):
    heading = "Extraordinarily Complicated Circumstances"
    pages = rules_pages(tmp_path, [f"{heading}: Rule {n}." + " Roll." * (n % 5 * 9) for n in range(60)])
    assert [n for page in pages for n in re.findall(rf"{heading} Rule (\d+)", page)] == list(
        map(str, range(60))
    )


def test_a_word_that_is_wider_than_the_rules_is_broken_and_a_board_may_have_no_zones(tmp_path):
    word, heading, bare = "0123456789" * 30, "H" * 120, FIELD.replace("multiplier = 1\n", "")
    [page] = rules_pages(tmp_path, ["Roll.", f"See {word} too.", f"{heading}: Stop."], bare)
    assert f"Roll.See{word}too.{heading}Stop." in page.replace(" ", "")


def test_a_pdf_asks_not_to_be_scaled(tmp_path):
    dicesim.export_board("cascade", tmp_path / "kit.pdf")
    with closing(pypdfium2.PdfDocument(tmp_path / "kit.pdf")) as pdf:
        assert not pypdfium2.raw.FPDF_VIEWERREF_GetPrintScaling(pdf)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["2", "--out", "a.pdf", "--stock", "thick"], '--stock "thick" cannot be read'),
        (["2", "--out", "a.pdf", "--stock", "0"], "stock of 0 mm is out of range"),
        (["2", "--out", "a.pdf", "--kerf", "0.1"], "only an .svg is cut by a machine"),
        (["2", "--out", "a.svg", "--kerf", "-1"], "kerf of -1 mm is out of range"),
        (["2", "--out", "a.pdf", "--bed", "600x400"], "cut by a machine. Leave out the bed"),
        (["2", "--out", "a.svg", "--bed", "600"], '--bed "600" cannot be read'),
        (["2", "--out", "a.svg", "--bed", "20x12"], "bed of 20 by 12 mm is out of range"),
        (["2", "--out", "a.svg", "--bed", "20x12in"], '"field" is 340 by 320 mm'),
        (["2", "--out", "a.stl", "--stock", "2"], "a model is not cut from sheets"),
        (["dice-attack", "--out", "a.glb"], "Give one as --board, or"),
    ],
)
def test_what_cannot_be_exported_is_refused_and_leaves_no_file(dicesim_cli, tmp_path, arguments, words):
    done = dicesim_cli("board", "export", *arguments)
    assert (done.returncode, words in done.stderr, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize(
    ("text", "mm"), [("2", 2), ("1,5 MM", 1.5), ("1/16in", 1.5875), ('.1"', 2.54), ("0.2cm", 2)]
)
def test_a_stock_is_typed_in_any_unit(text, mm):
    assert parse_length(text, "--stock") == pytest.approx(mm * MM)
