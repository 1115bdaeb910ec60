"""Follows the first hour in the real editor, and rewrites its pictures, its board and the README's film.

xvfb-run -a -s "-screen 0 1280x720x24" python .ci/film.py
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pypdfium2
from imgui_bundle import imgui
from PIL import Image, ImageDraw, ImageGrab

sys.path.insert(0, str(ROOT := Path(__file__).resolve().parents[1]))

from dicesim.core.defaults import FRAME_RATES
from dicesim.editor.open_file import OpenFile
from dicesim.editor.studio import Studio
from dicesim.viewer.capture import write_film
from tests.editor.designer import Designer, designing

ASSETS, SIZE, FRAME = ROOT / "assets", (880, 495), 1 / FRAME_RATES[".gif"]
_POINTER = np.array([(0, 0), (0, 19), (5, 15), (8, 22), (11, 21), (8, 14), (14, 14)])


class Film:
    def __init__(self, user: Designer) -> None:
        self.user, self.frames, self.pointer = user, list[Image.Image](), np.array([560.0, 400.0])

    def picture(self, seconds: float = 0) -> Image.Image:
        self.user.window.show(self.user.tick(seconds))
        return ImageGrab.grab(xdisplay=os.environ["DISPLAY"])

    def shoot(self, seconds: float = FRAME, has_pointer: bool = True) -> None:
        for _ in range(round(seconds / FRAME)):
            picture = self.picture(FRAME)
            if has_pointer:
                ImageDraw.Draw(picture).polygon((self.pointer + _POINTER).ravel().tolist(), "white", "black")
            self.frames.append(picture.resize(SIZE, Image.Resampling.LANCZOS))

    def glide(self, to: np.ndarray, frames: int = 7) -> None:
        for place in np.linspace(self.pointer, to, frames + 1)[1:]:
            self.pointer = place
            self.user.move(place)
            self.shoot()

    def press(self, name: str) -> None:
        self.glide(self.user.boxes[name].mean(axis=0))
        self.user.click(name)

    def drag(self, start: tuple[int, int], end: tuple[int, int], frames: int = 8) -> None:
        imgui.get_io().mouse_double_click_time = 0
        self.glide(self.user.at(*start))
        self.user.send("mousedown", 1)
        self.glide(self.user.at(*end), frames)
        self.user.send("mouseup", 1)

    def type(self, **fields: str) -> None:
        for name, text in fields.items():
            self.user.type(name, text)
        self.user.move(self.pointer)
        self.shoot(0.2)

    def odds(self) -> None:
        print({name: each.formatted(".3f") for name, each in self.user.odds().measured.items()}, flush=True)


def draw(user: Designer, film: Film) -> None:
    user.click_at(100, 30)
    user.type("Name", "water")
    user.type("color", "skyblue")
    user.key("Escape")
    film.odds()
    film.press("Wall")
    film.drag((-150, 300), (150, 300))
    film.type(Name="bank")
    film.press("Round zone")
    film.drag((-95, 230), (-95, 265), 5)
    film.type(Name="pad", color="seagreen")
    user.key("shift+m")
    film.press("Round zone")
    film.drag((0, 100), (0, 120), 4)
    film.type(Name="lily", Multiplier="5", Height="2", color="pink")
    user.type("goal share of lily", "6 to 10")
    film.odds()
    film.shoot(0.6)
    film.drag((0, 100), (0, 250), 10)
    film.odds()
    film.shoot(1.5)
    film.picture().save(ASSETS / "editor.png")


def tune(user: Designer, film: Film) -> None:
    film.press("~##Radius")
    film.press("Tune")
    began = time.monotonic()
    film.shoot(0.6)
    while user.editor.task:
        user.tick(0.1)
        time.sleep(0.1)
    print(f"{user.editor.notice} ({time.monotonic() - began:.0f} s)")
    film.odds()
    film.shoot(1.8)


def play(user: Designer, film: Film) -> None:
    user.key("ctrl+s")
    shutil.copy("pond.toml", ASSETS)
    film.press("Throw by hand")
    user.ready_to_aim()
    user.drag((0.1, 0.4), (0.102, 0.4), button=3)  # which holds the camera still, and so keeps the film small
    first = len(film.frames)
    while not user.frame.lit:
        del film.frames[first:]
        user.ready_to_aim()
        user.until(lambda frame: frame.likely_stops is not None)
        film.shoot(0.6, has_pointer=False)
        user.key("Return")
        user.until(lambda _: user.timeline.clip.is_by_person, 0)
        film.shoot(user.timeline.clip.stops_at + 1.1, has_pointer=False)
    user.key("p")


def print_it(user: Designer) -> None:
    user.click("Game")
    user.type("Target", "100")
    user.click("Kit")
    print(user.finish_task())
    kit = pypdfium2.PdfDocument("pond-kit.pdf")
    pages = [np.asarray(kit[index].render(0.45).to_pil().convert("RGB")) for index in range(4)]
    framed = [np.pad(page, ((2, 2), (2, 2), (0, 0)), constant_values=160) for page in pages]
    Image.fromarray(np.hstack([page for page in framed if page.shape == framed[0].shape])).save(
        ASSETS / "pond-kit.png"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["DICESIM_SAVES"] = folder
        with designing(lambda: Studio(file=OpenFile("pond.toml"))) as designer:
            filmed = Film(designer)
            for step in (draw, tune, play):
                step(designer, filmed)
            print_it(designer)
        write_film(ASSETS / "editor.gif", filmed.frames, SIZE, overwrite=True)
