"""Reads a .glb as a viewer would, by the specification and with none of the writer's code."""

import io
import json
import struct

import numpy as np
import shapely
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from tests.core.units import MM
from tests.viewer.numerals import read

UP = np.array([0.0, 1.0, 0.0])


class Glb:
    def __init__(self, path):
        content = path.read_bytes()
        magic, version, length, text_length = struct.unpack_from("<4sIII", content)
        assert (magic, version, length) == (b"glTF", 2, len(content))
        self.json, self.buffer = json.loads(content[20 : 20 + text_length]), content[28 + text_length :]
        [animation] = self.json["animations"]
        self.channels = {}
        for channel in animation["channels"]:
            sampler = animation["samplers"][channel["sampler"]]
            keys = self.array(sampler["input"])[:, 0], self.array(sampler["output"]), sampler["interpolation"]
            self.channels[channel["target"]["node"], channel["target"]["path"]] = keys
        self.seconds = max(float(times[-1]) for times, _, _ in self.channels.values())

    def view(self, index):
        view = self.json["bufferViews"][index]
        return self.buffer[view["byteOffset"] : view["byteOffset"] + view["byteLength"]]

    def array(self, index):
        accessor = self.json["accessors"][index]
        kind = {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        return np.frombuffer(self.view(accessor["bufferView"]), kind).reshape(accessor["count"], -1)

    def nodes(self, kind):
        return [index for index, node in enumerate(self.json["nodes"]) if node["name"].startswith(kind)]

    def shown(self, kind, time):
        return [node for node in self.nodes(kind) if self.value(node, "scale", time).all()]

    def value(self, node, path, time):
        if (node, path) not in self.channels:
            return np.array(self.json["nodes"][node][path])
        times, values, interpolation = self.channels[node, path]
        if interpolation == "STEP":
            return values[np.searchsorted(times, time, side="right") - 1]
        return np.array([np.interp(time, times, column) for column in values.T])

    def turn(self, node, time):
        return Rotation.from_quat(self.value(node, "rotation", time))

    def colors(self, node, points, facing):
        """The sRGB (n, 3), from 0 to 1, that is seen at `points` (n, 3) of a node from the side `facing`.

        All are in the node's own frame. What is blended, which is lettering, is left out.
        """
        colors, nearest = np.full(points.shape, np.nan), np.full(len(points), -np.inf)
        for primitive in self.json["meshes"][self.json["nodes"][node]["mesh"]]["primitives"]:
            material = self.json["materials"][primitive["material"]]
            if material["alphaMode"] == "BLEND":
                continue
            surface, triangles = material["pbrMetallicRoughness"], self.triangles(primitive)
            linear = np.array(surface["baseColorFactor"][:3])
            tint = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
            corners = self.array(primitive["attributes"]["POSITION"])[triangles].astype(float)
            for row in np.flatnonzero(normals_of(corners) @ facing > 0.999):
                a, b, c = corners[row]
                u, v, depth = np.linalg.solve(np.column_stack([b - a, c - a, -facing]), (points - a).T)
                hit = (u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9) & (depth > nearest)
                colors[hit], nearest[hit] = tint, depth[hit]
                if "baseColorTexture" in surface and hit.any():
                    uv = self.array(primitive["attributes"]["TEXCOORD_0"])[triangles[row]]
                    places = np.column_stack([1 - u - v, u, v])[hit] @ uv
                    colors[hit] *= self.texels(surface["baseColorTexture"]["index"], places)
        return colors

    def triangles(self, primitive):
        return self.array(primitive["indices"]).reshape(-1, 3)

    def picture(self, texture):
        image = self.json["images"][self.json["textures"][texture]["source"]]
        return Image.open(io.BytesIO(self.view(image["bufferView"])))

    def texels(self, texture, places):
        picture = self.picture(texture)
        repeats = self.json["samplers"][self.json["textures"][texture]["sampler"]]["wrapS"] == 10497
        x, y = ((places % 1 if repeats else places.clip(0, 1 - 1e-9)) * picture.size).astype(int).T
        return np.asarray(picture.convert("RGB"))[y, x] / 255


def normals_of(corners):
    """Of the fronts of triangles (n, 3, 3), from which their corners run anticlockwise."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)


def y_up(points):
    return Rotation.from_euler("x", -90, degrees=True).apply(points)


def ink_seen(glb, node, facing, centre, width):
    """In a circle on a die in the last frame, along the world's axes. `centre` is measured from the die's."""
    right = np.cross(UP, facing) if facing @ UP < 0.999 else np.array([1.0, 0, 0])
    right /= np.linalg.norm(right)
    down, across = np.indices((64, 64)).reshape(2, -1, 1) / 63 - 0.5
    points = centre + width * (across * right - down * np.cross(facing, right))
    back = glb.turn(node, glb.seconds).inv()
    colors = glb.colors(node, back.apply(points), back.apply(facing))
    inside = np.hypot(across, down)[:, 0] < 0.5
    # Ink may cover over half of the circle, but never its rim.
    body = np.nanmedian(colors[inside & (np.hypot(across, down)[:, 0] > 0.47)], axis=0)
    return (inside & (np.abs(colors - body).max(axis=1) > 0.4)).reshape(64, 64)


def value_on_top(glb, node, die):
    """Read from the level triangles on top of the die, through their uv."""
    [primitive] = glb.json["meshes"][glb.json["nodes"][node]["mesh"]]["primitives"]
    points = glb.turn(node, glb.seconds).apply(glb.array(primitive["attributes"]["POSITION"]).astype(float))
    corners = points[glb.triangles(primitive)]
    face = shapely.multipoints(corners[normals_of(corners) @ UP > 0.9999].reshape(-1, 3)[:, ::2]).convex_hull
    circle = shapely.maximum_inscribed_circle(face, 1e-5)
    x, z = face.centroid.coords[0] if die.sides == 6 else circle.coords[0]  # a rectangle has many circles
    ink = ink_seen(glb, node, UP, np.array([x, 0, z]), 1.94 * circle.length)
    if die.values == (1, 2, 3, 4, 5, 6):
        return ndimage.label(ink)[1]
    value, is_mirrored, _ = read(ink, die.values)
    assert not is_mirrored
    return value


def assert_shows(glb, rests, die):
    """Just these dice are in the last frame, each in its place and showing its value."""
    shown = glb.shown("Die", glb.seconds)
    places = np.array([glb.value(node, "translation", glb.seconds) for node in shown])
    assert len(shown) == len(rests)
    for rest in rests:
        distances = np.linalg.norm(places - y_up(np.array(rest.position_mm) * MM), axis=1)
        assert distances.min() < 0.01 * MM
        assert value_on_top(glb, shown[distances.argmin()], die) == die.values[rest.face - 1]
