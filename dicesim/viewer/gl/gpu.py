"""The few kinds of OpenGL object that drawing needs."""

import ctypes
from collections.abc import Callable
from importlib import resources
from typing import Any

import numpy as np
from PIL import Image
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderException

from dicesim.core.arrays import Floats
from dicesim.viewer.gl.meshes import LAYOUT

_FORMATS = {"L": (gl.GL_R8, gl.GL_RED), "RGB": (gl.GL_RGBA8, gl.GL_RGB), "RGBA": (gl.GL_RGBA8, gl.GL_RGBA)}


def _new(generate: Callable[..., Any]) -> gl.GLuint:
    name = gl.GLuint()
    generate(1, name)
    return name


class Program:
    """Two files of `shaders/`, compiled with the names in `variant` defined."""

    def __init__(self, vertex: str, fragment: str, variant: str = "PLAIN") -> None:
        def source(name: str) -> str:
            text = (resources.files("dicesim.viewer.gl") / "shaders" / name).read_text(encoding="utf-8")
            return "\n".join(["#version 330 core", *(f"#define {word}" for word in variant.split()), text])

        # Linked here, as pyglet's own ShaderProgram does not know shadow samplers.
        self._name, linked = gl.glCreateProgram(), ctypes.c_int()
        self._shaders = Shader(source(vertex), "vertex"), Shader(source(fragment), "fragment")
        for shader in self._shaders:
            gl.glAttachShader(self._name, shader.id)
        gl.glLinkProgram(self._name)
        gl.glGetProgramiv(self._name, gl.GL_LINK_STATUS, linked)
        if not linked.value:
            raise ShaderException(f"{vertex} and {fragment} do not link")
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
            elif isinstance(value, np.ndarray) and value.ndim == 2:
                gl.glUniformMatrix4fv(place, 1, gl.GL_TRUE, (gl.GLfloat * 16)(*value.ravel().tolist()))
            elif len(value) > 4:
                gl.glUniform1fv(place, len(value), (gl.GLfloat * len(value))(*value))
            else:
                (gl.glUniform3f if len(value) == 3 else gl.glUniform4f)(place, *value)


class Mesh:
    def __init__(self, corners: Floats) -> None:
        self._count, self._array, self._buffer = (
            len(corners),
            _new(gl.glGenVertexArrays),
            _new(gl.glGenBuffers),
        )
        data, offset = np.ascontiguousarray(corners, dtype=np.float32), 0
        gl.glBindVertexArray(self._array)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glBufferData(gl.GL_ARRAY_BUFFER, data.nbytes, data.ctypes.data, gl.GL_STATIC_DRAW)
        for location, width in enumerate(LAYOUT.values()):
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(
                location, width, gl.GL_FLOAT, False, 4 * sum(LAYOUT.values()), 4 * offset
            )
            offset += width

    def draw(self) -> None:
        gl.glBindVertexArray(self._array)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, self._count)

    def delete(self) -> None:
        gl.glDeleteVertexArrays(1, self._array)
        gl.glDeleteBuffers(1, self._buffer)


class Texture:
    """A picture whose top row is at v = 0. One for a surface is mipmapped; one for the screen is not."""

    def __init__(self, image: Image.Image, *, for_surface: bool = True, tiles: bool = False) -> None:
        self.size, self._name = image.size, _new(gl.glGenTextures)
        stored, given = _FORMATS[image.mode]
        self.bind()
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, stored, *image.size, 0, given, gl.GL_UNSIGNED_BYTE, image.tobytes()
        )
        shrink = gl.GL_LINEAR_MIPMAP_LINEAR if for_surface else gl.GL_NEAREST
        _sampling(
            shrink,
            gl.GL_LINEAR if for_surface else gl.GL_NEAREST,
            gl.GL_REPEAT if tiles else gl.GL_CLAMP_TO_EDGE,
        )
        if for_surface:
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


class ShadowMap:
    """Depth as the light sees it. It stays bound to texture unit `UNIT`."""

    UNIT = 1

    def __init__(self, size: int) -> None:
        self._size, self._texture, self._frame = size, _new(gl.glGenTextures), _new(gl.glGenFramebuffers)
        gl.glActiveTexture(gl.GL_TEXTURE0 + self.UNIT)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        depth = gl.GL_DEPTH_COMPONENT
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_DEPTH_COMPONENT16, size, size, 0, depth, gl.GL_FLOAT, None)
        _sampling(gl.GL_LINEAR, gl.GL_LINEAR, gl.GL_CLAMP_TO_BORDER)
        gl.glTexParameterfv(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_BORDER_COLOR, (gl.GLfloat * 4)(1, 1, 1, 1))
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_COMPARE_MODE, gl.GL_COMPARE_REF_TO_TEXTURE)
        gl.glActiveTexture(gl.GL_TEXTURE0)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._frame)
        gl.glFramebufferTexture2D(
            gl.GL_FRAMEBUFFER, gl.GL_DEPTH_ATTACHMENT, gl.GL_TEXTURE_2D, self._texture, 0
        )
        gl.glDrawBuffer(gl.GL_NONE)
        gl.glReadBuffer(gl.GL_NONE)

    def begin(self) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._frame)
        gl.glViewport(0, 0, self._size, self._size)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)


class Target:
    """Something to draw on. With no `samples` it can be read."""

    def __init__(self, size: tuple[int, int], samples: int = 0, *, window: bool = False) -> None:
        self.size, self._buffers = size, []
        self._frame = gl.GLuint(0) if window else _new(gl.glGenFramebuffers)
        self.begin()
        kinds = {gl.GL_COLOR_ATTACHMENT0: gl.GL_RGBA8, gl.GL_DEPTH_ATTACHMENT: gl.GL_DEPTH_COMPONENT24}
        most = ctypes.c_int()
        gl.glGetIntegerv(gl.GL_MAX_SAMPLES, most)
        for attachment, stored in {}.items() if window else kinds.items():
            self._buffers.append(buffer := _new(gl.glGenRenderbuffers))
            gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, buffer)
            gl.glRenderbufferStorageMultisample(gl.GL_RENDERBUFFER, min(samples, most.value), stored, *size)
            gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, attachment, gl.GL_RENDERBUFFER, buffer)

    def begin(self) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._frame)
        gl.glViewport(0, 0, *self.size)

    def copy_to(self, other: "Target") -> None:
        other.begin()
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._frame)
        gl.glBlitFramebuffer(0, 0, *self.size, 0, 0, *other.size, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)

    def read(self) -> Image.Image:
        pixels = (gl.GLubyte * (4 * self.size[0] * self.size[1]))()
        self.begin()
        gl.glReadPixels(0, 0, *self.size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels)
        return Image.frombytes("RGB", self.size, bytes(pixels), "raw", "RGBX", 0, -1)

    def delete(self) -> None:
        gl.glDeleteFramebuffers(1, self._frame)
        for buffer in self._buffers:
            gl.glDeleteRenderbuffers(1, buffer)
