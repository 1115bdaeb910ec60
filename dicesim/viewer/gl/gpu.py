"""The few kinds of OpenGL object that drawing needs. Each is freed once nothing refers to it.

moderngl would do this, but has no wheels for the newest Pythons on Arm Linux or on Intel Macs.
"""

import ctypes
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram

from dicesim.core.arrays import Floats, Ints
from dicesim.viewer.gl.mesh_shapes import COLUMNS

_FORMATS = {"L": (gl.GL_R8, gl.GL_RED), "RGB": (gl.GL_RGBA8, gl.GL_RGB), "RGBA": (gl.GL_RGBA8, gl.GL_RGBA)}
_ATTACHMENTS = (gl.GL_COLOR_ATTACHMENT0, gl.GL_DEPTH_ATTACHMENT)


class _Name(ctypes.c_uint):
    """That of a new object. Its context deletes it, and puts that off if another context is current."""

    def __init__(self, generate: Callable[..., Any], kind: str) -> None:
        self._delete = getattr(gl.current_context, f"delete_{kind}")
        generate(1, self)

    def __del__(self) -> None:
        with suppress(AttributeError):  # no context is left, and the object went with the last
            self._delete(self.value)


def _shader_text(name: str) -> str:
    return (resources.files("dicesim.viewer.gl") / "shaders" / name).read_text(encoding="utf-8")


def _limit(name: int) -> int:
    most = ctypes.c_int()
    gl.glGetIntegerv(name, most)
    return most.value


class Program:
    """The .vert and the .frag of this name in `shaders/`, compiled with the names in `variant` defined."""

    def __init__(self, name: str, variant: str = "PLAIN") -> None:
        def source(file: str) -> str:
            text = re.sub(r'#include "(.+)"', lambda found: _shader_text(found[1]), _shader_text(file))
            return "\n".join(["#version 330 core", *(f"#define {word}" for word in variant.split()), text])

        shaders = Shader(source(f"{name}.vert"), "vertex"), Shader(source(f"{name}.frag"), "fragment")
        self._program = ShaderProgram(*shaders)
        for block in self._program.uniform_blocks.values():
            gl.glUniformBlockBinding(self._program.id, block.index, 0)
        describe = operator.itemgetter("location", "length", "size")
        self._uniforms = {key: describe(each) for key, each in self._program.uniforms.items()}

    def use(self, **uniforms: Any) -> None:
        """Ints are texture units, and arrays are flat. A uniform that this variant does not read is skipped.

        pyglet's own setters would add a quarter to Python's time for a frame.
        """
        self._program.use()
        for name in uniforms.keys() & self._uniforms.keys():
            (place, length, count), value = self._uniforms[name], uniforms[name]
            if isinstance(value, int):
                gl.glUniform1i(place, value)
            elif isinstance(value, float):
                gl.glUniform1f(place, value)
            elif length == 16:
                gl.glUniformMatrix4fv(place, 1, gl.GL_TRUE, (gl.GLfloat * 16)(*value.ravel().tolist()))
            elif count > 1:
                gl.glUniform1fv(place, count, (gl.GLfloat * len(value))(*value))
            else:
                (gl.glUniform2f, gl.glUniform3f, gl.glUniform4f)[length - 2](place, *value)


class UniformRows:
    """Values for a program's one block of uniforms, in a row for each thing that it draws."""

    def __init__(self) -> None:
        self._buffer, self._stride = _Name(gl.glGenBuffers, "buffer"), 0

    def fill(self, rows: NDArray[np.void]) -> None:
        self._stride = rows.itemsize
        gl.glBindBuffer(gl.GL_UNIFORM_BUFFER, self._buffer)
        gl.glBufferData(gl.GL_UNIFORM_BUFFER, rows.nbytes, rows.ctypes.data, gl.GL_STREAM_DRAW)

    def bind(self, row: int) -> None:
        gl.glBindBufferRange(gl.GL_UNIFORM_BUFFER, 0, self._buffer, row * self._stride, self._stride)


class Mesh:
    """With `faces` (n, 3), its triangles share their corners."""

    def __init__(self, corners: Floats, faces: Ints | None = None) -> None:
        self._count = len(corners) if faces is None else faces.size
        self._array, self._buffer = _Name(gl.glGenVertexArrays, "vao"), _Name(gl.glGenBuffers, "buffer")
        data = np.ascontiguousarray(corners, dtype=np.float32)
        gl.glBindVertexArray(self._array)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glBufferData(gl.GL_ARRAY_BUFFER, data.nbytes, data.ctypes.data, gl.GL_STATIC_DRAW)
        for location, columns in enumerate(COLUMNS.values()):
            gl.glEnableVertexAttribArray(location)
            width, offset = columns.stop - columns.start, 4 * columns.start
            gl.glVertexAttribPointer(location, width, gl.GL_FLOAT, False, 4 * data.shape[1], offset)
        self._faces = None
        if faces is not None:
            self._faces, indices = _Name(gl.glGenBuffers, "buffer"), np.ascontiguousarray(faces, np.uint32)
            gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._faces)
            gl.glBufferData(
                gl.GL_ELEMENT_ARRAY_BUFFER, indices.nbytes, indices.ctypes.data, gl.GL_STATIC_DRAW
            )

    def draw(self, primitive: int = gl.GL_TRIANGLES) -> None:
        gl.glBindVertexArray(self._array)
        if self._faces is None:
            gl.glDrawArrays(primitive, 0, self._count)
        else:
            gl.glDrawElements(primitive, self._count, gl.GL_UNSIGNED_INT, None)


class Texture:
    """A picture whose top row is at v = 0. One for a surface is smoothed; one for the screen is not."""

    def __init__(
        self, image: Image.Image, *, for_surface: bool = True, tiles: bool = False, mipmapped: bool = True
    ) -> None:
        self.size, self._name = image.size, _Name(gl.glGenTextures, "texture")
        (stored, given), pixels = _FORMATS[image.mode], image.tobytes()
        self.bind()
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, stored, *image.size, 0, given, gl.GL_UNSIGNED_BYTE, pixels)
        mipmapped &= for_surface
        enlarge = gl.GL_LINEAR if for_surface else gl.GL_NEAREST
        shrink = gl.GL_LINEAR_MIPMAP_LINEAR if mipmapped else enlarge
        _sampling(shrink, enlarge, gl.GL_REPEAT if tiles else gl.GL_CLAMP_TO_EDGE)
        if mipmapped:
            gl.glGenerateMipmap(gl.GL_TEXTURE_2D)

    @classmethod
    def premultiplied(cls, image: Image.Image) -> Self:
        """With its colours multiplied by their opacity, or clear pixels would darken their neighbours."""
        return cls(Image.merge("RGBA", image.convert("RGBa").split()))

    def bind(self, unit: int = 0) -> None:
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._name)
        if unit:
            gl.glActiveTexture(gl.GL_TEXTURE0)


def _sampling(shrink: int, enlarge: int, wrap: int) -> None:
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, shrink)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAG_FILTER, enlarge)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_S, wrap)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_T, wrap)


class Target:
    """Where a finished picture goes: the window, unless it is a `SceneBuffer`."""

    def __init__(self, size: tuple[int, int], corner: tuple[int, int] = (0, 0)) -> None:
        self.size, self.corner, self._whole_frame = size, corner, gl.GLuint(0)

    def begin(self) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._whole_frame)
        gl.glViewport(*self.corner, *self.size)


class SceneBuffer(Target):
    """Colour and depth to draw a scene on, which shaders can then read."""

    def __init__(self, size: tuple[int, int], samples: int = 0) -> None:
        super().__init__(size)
        most = map(_limit, (gl.GL_MAX_COLOR_TEXTURE_SAMPLES, gl.GL_MAX_DEPTH_TEXTURE_SAMPLES))
        samples = min(samples, *most)
        self.is_multisampled = samples > 1
        self._kind = gl.GL_TEXTURE_2D_MULTISAMPLE if self.is_multisampled else gl.GL_TEXTURE_2D
        self._color = self._texture(gl.GL_RGBA8, gl.GL_RGBA, samples)
        self._depth = self._texture(gl.GL_DEPTH_COMPONENT32F, gl.GL_DEPTH_COMPONENT, samples)
        self._color_frame, self._whole_frame = self._frame(self._color), self._frame(self._color, self._depth)
        self._copy: _Name | None = None

    def _frame(self, *textures: _Name) -> _Name:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, frame := _Name(gl.glGenFramebuffers, "framebuffer"))
        for attachment, texture in zip(_ATTACHMENTS, textures, strict=False):
            gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, attachment, self._kind, texture, 0)
        return frame

    def _texture(self, stored: int, given: int, samples: int) -> _Name:
        gl.glBindTexture(self._kind, name := _Name(gl.glGenTextures, "texture"))
        if self.is_multisampled:
            gl.glTexImage2DMultisample(self._kind, samples, stored, *self.size, True)
        else:
            gl.glTexImage2D(self._kind, 0, stored, *self.size, 0, given, gl.GL_FLOAT, None)
            smooth = gl.GL_LINEAR if given == gl.GL_RGBA else gl.GL_NEAREST
            _sampling(smooth, smooth, gl.GL_CLAMP_TO_EDGE)
        gl.glBindTexture(self._kind, 0)
        return name

    @contextmanager
    def reading_depth(self) -> Iterator[None]:
        """Meanwhile the depth is bound to texture unit 0, and only the colour is drawn on."""
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._color_frame)
        gl.glBindTexture(self._kind, self._depth)
        yield
        gl.glBindTexture(self._kind, 0)
        self.begin()

    def bind_depth(self, unit: int) -> None:
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(self._kind, self._depth)
        gl.glActiveTexture(gl.GL_TEXTURE0)

    def bind_copy(self) -> None:
        """Bind a copy of its colour to texture unit 0. It must not be multisampled."""
        if self._copy is None:
            self._copy = self._texture(gl.GL_RGBA8, gl.GL_RGBA, 0)
        gl.glBindTexture(self._kind, self._copy)
        gl.glCopyTexSubImage2D(self._kind, 0, 0, 0, 0, 0, *self.size)

    def copy_to(self, target: Target) -> None:
        target.begin()
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._color_frame)
        right, top = map(operator.add, target.corner, target.size)
        gl.glBlitFramebuffer(
            0, 0, *self.size, *target.corner, right, top, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST
        )

    def read(self) -> Image.Image:
        """It must not be multisampled."""
        pixels = (gl.GLubyte * (4 * self.size[0] * self.size[1]))()
        self.begin()
        gl.glReadPixels(0, 0, *self.size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        return Image.frombytes("RGB", self.size, bytes(pixels), "raw", "RGBX", 0, -1)

    def read_depth(self) -> NDArray[np.float32]:
        """From 0 to 1, with the bottom row first. It must not be multisampled."""
        depth = np.empty(self.size[::-1], np.float32)
        self.begin()
        gl.glReadPixels(0, 0, *self.size, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, depth.ctypes.data)
        return depth
