"""The few kinds of OpenGL object that drawing needs."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderException

from dicesim.core.arrays import Floats
from dicesim.viewer.gl.mesh_shapes import COLUMNS

_FORMATS = {"L": (gl.GL_R8, gl.GL_RED), "RGB": (gl.GL_RGBA8, gl.GL_RGB), "RGBA": (gl.GL_RGBA8, gl.GL_RGBA)}


def _new(generate: Callable[..., Any]) -> gl.GLuint:
    name = gl.GLuint()
    generate(1, name)
    return name


def _shader_text(name: str) -> str:
    return (resources.files("dicesim.viewer.gl") / "shaders" / name).read_text(encoding="utf-8")


def _limit(name: int) -> int:
    most = ctypes.c_int()
    gl.glGetIntegerv(name, most)
    return most.value


class Rows(NamedTuple):
    """The value of a uniform that is an array of vec4."""

    numbers: list[float]


class Program:
    """The .vert and the .frag of this name in `shaders/`, compiled with the names in `variant` defined."""

    def __init__(self, name: str, variant: str = "PLAIN") -> None:
        def source(file: str) -> str:
            text = re.sub(r'#include "(.+)"', lambda found: _shader_text(found[1]), _shader_text(file))
            return "\n".join(["#version 330 core", *(f"#define {word}" for word in variant.split()), text])

        # Linked here, as pyglet's own ShaderProgram refuses a uniform that a variant does not read.
        self._name, linked = gl.glCreateProgram(), ctypes.c_int()
        self._shaders = Shader(source(f"{name}.vert"), "vertex"), Shader(source(f"{name}.frag"), "fragment")
        for shader in self._shaders:
            gl.glAttachShader(self._name, shader.id)
        gl.glLinkProgram(self._name)
        gl.glGetProgramiv(self._name, gl.GL_LINK_STATUS, linked)
        if not linked.value:
            raise ShaderException(f"{name}.vert and {name}.frag do not link")
        self._places: dict[str, int] = {}

    def use(self, **uniforms: Any) -> None:
        """Ints are texture units. A uniform that this variant does not read is skipped."""
        gl.glUseProgram(self._name)
        for name, value in uniforms.items():
            if name not in self._places:
                self._places[name] = gl.glGetUniformLocation(self._name, name.encode())
            if (place := self._places[name]) < 0:
                continue
            if isinstance(value, int):
                gl.glUniform1i(place, value)
            elif isinstance(value, float):
                gl.glUniform1f(place, value)
            elif isinstance(value, Rows):
                gl.glUniform4fv(
                    place, len(value.numbers) // 4, (gl.GLfloat * len(value.numbers))(*value.numbers)
                )
            elif isinstance(value, np.ndarray) and value.ndim == 2:
                gl.glUniformMatrix4fv(place, 1, gl.GL_TRUE, (gl.GLfloat * 16)(*value.ravel().tolist()))
            elif len(value) > 4:
                gl.glUniform1fv(place, len(value), (gl.GLfloat * len(value))(*value))
            else:
                (gl.glUniform2f, gl.glUniform3f, gl.glUniform4f)[len(value) - 2](place, *value)


class Mesh:
    def __init__(self, corners: Floats) -> None:
        self._count = len(corners)
        self._array, self._buffer = _new(gl.glGenVertexArrays), _new(gl.glGenBuffers)
        data = np.ascontiguousarray(corners, dtype=np.float32)
        gl.glBindVertexArray(self._array)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glBufferData(gl.GL_ARRAY_BUFFER, data.nbytes, data.ctypes.data, gl.GL_STATIC_DRAW)
        for location, columns in enumerate(COLUMNS.values()):
            gl.glEnableVertexAttribArray(location)
            width, offset = columns.stop - columns.start, 4 * columns.start
            gl.glVertexAttribPointer(location, width, gl.GL_FLOAT, False, 4 * data.shape[1], offset)

    def draw(self, primitive: int = gl.GL_TRIANGLES) -> None:
        gl.glBindVertexArray(self._array)
        gl.glDrawArrays(primitive, 0, self._count)

    def delete(self) -> None:
        gl.glDeleteVertexArrays(1, self._array)
        gl.glDeleteBuffers(1, self._buffer)


class Texture:
    """A picture whose top row is at v = 0. One for a surface is smoothed; one for the screen is not."""

    def __init__(
        self, image: Image.Image, *, for_surface: bool = True, tiles: bool = False, mipmapped: bool = True
    ) -> None:
        self.size, self._name = image.size, _new(gl.glGenTextures)
        stored, given = _FORMATS[image.mode]
        self.bind()
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, stored, *image.size, 0, given, gl.GL_UNSIGNED_BYTE, image.tobytes()
        )
        mipmapped &= for_surface
        enlarge = gl.GL_LINEAR if for_surface else gl.GL_NEAREST
        shrink = gl.GL_LINEAR_MIPMAP_LINEAR if mipmapped else enlarge
        _sampling(shrink, enlarge, gl.GL_REPEAT if tiles else gl.GL_CLAMP_TO_EDGE)
        if mipmapped:
            gl.glGenerateMipmap(gl.GL_TEXTURE_2D)

    def bind(self, unit: int = 0) -> None:
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._name)
        if unit:
            gl.glActiveTexture(gl.GL_TEXTURE0)

    def delete(self) -> None:
        gl.glDeleteTextures(1, self._name)


def _sampling(shrink: int, enlarge: int, wrap: int) -> None:
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, shrink)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAG_FILTER, enlarge)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_S, wrap)
    gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_T, wrap)


class Target:
    """Where a finished picture goes: the window, or a buffer that can be read."""

    def __init__(self, size: tuple[int, int], *, window: bool = False) -> None:
        self.size = size
        self._frame = gl.GLuint(0) if window else _new(gl.glGenFramebuffers)
        self.begin()
        if not window:
            gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, buffer := _new(gl.glGenRenderbuffers))
            gl.glRenderbufferStorage(gl.GL_RENDERBUFFER, gl.GL_RGBA8, *size)
            gl.glFramebufferRenderbuffer(
                gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_RENDERBUFFER, buffer
            )

    def begin(self) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._frame)
        gl.glViewport(0, 0, *self.size)

    def read(self) -> Image.Image:
        pixels = (gl.GLubyte * (4 * self.size[0] * self.size[1]))()
        self.begin()
        gl.glReadPixels(0, 0, *self.size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        return Image.frombytes("RGB", self.size, bytes(pixels), "raw", "RGBX", 0, -1)


class SceneBuffer:
    """Colour and depth to draw a scene on, which shaders can then read."""

    def __init__(self, size: tuple[int, int], samples: int = 0) -> None:
        self.size = size
        samples = min(
            samples, *map(_limit, (gl.GL_MAX_COLOR_TEXTURE_SAMPLES, gl.GL_MAX_DEPTH_TEXTURE_SAMPLES))
        )
        self.is_multisampled = samples > 1
        self._kind = gl.GL_TEXTURE_2D_MULTISAMPLE if self.is_multisampled else gl.GL_TEXTURE_2D
        self._color = self._texture(gl.GL_RGBA8, gl.GL_RGBA, samples)
        self._depth = self._texture(gl.GL_DEPTH_COMPONENT32F, gl.GL_DEPTH_COMPONENT, samples)
        self._color_frame, self._whole_frame = self._frame(self._color), self._frame(self._color, self._depth)
        self._copy: gl.GLuint | None = None

    def _frame(self, *textures: gl.GLuint) -> gl.GLuint:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, frame := _new(gl.glGenFramebuffers))
        for attachment, texture in zip(
            (gl.GL_COLOR_ATTACHMENT0, gl.GL_DEPTH_ATTACHMENT), textures, strict=False
        ):
            gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, attachment, self._kind, texture, 0)
        return frame

    def _texture(self, stored: int, given: int, samples: int) -> gl.GLuint:
        gl.glBindTexture(self._kind, name := _new(gl.glGenTextures))
        if self.is_multisampled:
            gl.glTexImage2DMultisample(self._kind, samples, stored, *self.size, True)
        else:
            gl.glTexImage2D(self._kind, 0, stored, *self.size, 0, given, gl.GL_FLOAT, None)
            smooth = gl.GL_LINEAR if given == gl.GL_RGBA else gl.GL_NEAREST
            _sampling(smooth, smooth, gl.GL_CLAMP_TO_EDGE)
        gl.glBindTexture(self._kind, 0)
        return name

    def begin(self) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._whole_frame)
        gl.glViewport(0, 0, *self.size)

    @contextmanager
    def reading_depth(self) -> Iterator[None]:
        """Meanwhile the depth is bound to texture unit 0, and only the colour is drawn on."""
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._color_frame)
        gl.glBindTexture(self._kind, self._depth)
        yield
        gl.glBindTexture(self._kind, 0)
        self.begin()

    def bind_copy(self) -> None:
        """Bind a copy of its colour to texture unit 0. It must not be multisampled."""
        if self._copy is None:
            self._copy = self._texture(gl.GL_RGBA8, gl.GL_RGBA, 0)
        gl.glBindTexture(self._kind, self._copy)
        gl.glCopyTexSubImage2D(self._kind, 0, 0, 0, 0, 0, *self.size)

    def copy_to(self, target: Target) -> None:
        target.begin()
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._color_frame)
        gl.glBlitFramebuffer(0, 0, *self.size, 0, 0, *target.size, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)

    def read_depth(self) -> NDArray[np.float32]:
        """From 0 to 1, with the bottom row first. It must not be multisampled."""
        depth = np.empty(self.size[::-1], np.float32)
        self.begin()
        gl.glReadPixels(0, 0, *self.size, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, depth.ctypes.data)
        return depth

    def delete(self) -> None:
        for frame in (self._color_frame, self._whole_frame):
            gl.glDeleteFramebuffers(1, frame)
        for texture in filter(None, (self._color, self._depth, self._copy)):
            gl.glDeleteTextures(1, texture)
