"""Pictures from resvg, which shares no code with our reader. Nothing that a drawing links to is opened."""

import base64
import io
import json
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from PIL import Image

from dicesim.core.errors import InputError
from dicesim.core.files import shipped
from dicesim.fabrication.pixels import decoded
from dicesim.fabrication.svg.document import SVG, Document, href_of
from dicesim.fabrication.svg.styles import Page, units_per_inch
from dicesim.fabrication.svg.transforms import Box

PROGRAM = Path(__file__).with_name("resvg_process.py")
# Only a stall is ended by this, and it decides no more than whether the check is made.
TIMEOUT = 20

_FAMILIES = ("font", "serif", "sans_serif", "cursive", "fantasy", "monospace")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_LINK_IN_CSS = re.compile(r"""@import[^;]*;?|url\((?![\s"']*#)[^)]*\)?""", re.IGNORECASE)
_INSIDE_THE_FILE = re.compile(r"#|data:image/(png|jpe?g|gif|webp)[;,]", re.IGNORECASE)


class RendererError(Exception):
    """Its message is the end of a sentence about the renderer."""


def render(drawings: list[str], zoom: float, dpi: float, options: Mapping[str, object]) -> list[Image.Image]:
    """In RGBA. The drawings must link to no file, which resvg would open."""
    request = json.dumps([drawings, {"languages": ["en"], "zoom": zoom, "dpi": dpi, **options}]).encode()
    files = (io.BytesIO(base64.b64decode(line)) for line in ask_resvg(request).split())
    return [Image.open(file).convert("RGBA") for file in files]


def ask_resvg(request: bytes) -> bytes:
    """It has a process of its own, since an odd file can make it overflow its stack or run without end."""
    command = [sys.executable, "-P", str(PROGRAM)]
    try:
        return subprocess.run(command, input=request, capture_output=True, timeout=TIMEOUT, check=True).stdout
    except subprocess.TimeoutExpired:
        raise RendererError(f"took over {TIMEOUT} s") from None
    except (subprocess.CalledProcessError, OSError):
        raise RendererError("failed on it") from None


def links_to_a_picture(document: Document) -> bool:
    links = (href_of(each) for each in document.lines if each.tag == "image")
    return any(link and not _INSIDE_THE_FILE.match(link) for link in links)


def pictures_of(
    document: Document, page: Page, view: Box, pixels: int, filters: Sequence[Callable[[Element], bool]]
) -> list[Image.Image]:
    """Of `view`, which is in the page's pixels. Each has the elements that one of the `filters` keeps."""
    zoom = pixels / max(view[2:])
    view = view._replace(width=max(view.width, 1 / zoom), height=max(view.height, 1 / zoom))
    drawings = [_framed(_copy(document.root, keeps), page, view) for keeps in filters]
    # Our own font stands in for any that this machine lacks.
    options: dict[str, object] = {f"{family}_family": "DejaVu Sans" for family in _FAMILIES}
    options["font_dirs"] = [str(shipped("assets") / "fonts")]
    options["skip_system_fonts"] = not any("<text" in each for each in drawings)
    return render(drawings, zoom, units_per_inch(document), options)


def _copy(element: Element, keeps: Callable[[Element], bool]) -> Element:
    """What is left out becomes an element that draws nothing, since selectors may count it."""
    copy = Element(element.tag)
    copy.text = _without_links(element.text or "") if element.tag == "style" else element.text
    copy.attrib = {key: _without_links(text) for key, text in element.items() if re.fullmatch(r"[\w-]+", key)}
    copy.attrib.pop("href", None)
    link = href_of(element)
    # resvg would take even "#name" as a file's name in an image.
    if _INSIDE_THE_FILE.match(link) and not (element.tag in ("image", "feImage") and link.startswith("#")):
        copy.set("href", _as_shown(link))
    if _SPACE in element.attrib:
        copy.set(_SPACE, element.attrib[_SPACE])
    for inner in element:
        copy.append(_copy(inner, keeps) if "{" not in inner.tag and keeps(inner) else Element("desc"))
        copy[-1].tail = inner.tail
    return copy


@lru_cache(maxsize=16)
def _as_shown(link: str) -> str:
    """resvg heeds neither a picture's colour profile nor its EXIF turn, and garbles CMYK."""
    with suppress(ValueError, InputError):
        picture = decoded(base64.b64decode(link.partition(";base64,")[2]))
        is_png = picture.getchannel("A").getextrema()[0] != 255 or "png" in link[:20].lower()
        kind, mode = ("png", "RGBA") if is_png else ("jpeg", "RGB")
        picture.convert(mode).save(file := io.BytesIO(), kind, quality=97, compress_level=1)
        return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
    return link


def _without_links(css: str) -> str:
    return _LINK_IN_CSS.sub("", css)


def _framed(root: Element, page: Page, view: Box) -> str:
    size = {"width": f"{view.width}", "height": f"{view.height}"}
    frame = Element("svg", size | {"xmlns": SVG, "viewBox": " ".join(map(str, view))})
    root.attrib |= {"width": f"{page.width}", "height": f"{page.height}"}
    root.attrib |= {"x": "0", "y": "0", "overflow": "visible"}
    root.set("style", f"{root.get('style', '')};width:{page.width};height:{page.height}".lstrip(";"))
    SubElement(frame, "g").append(root)
    return tostring(frame, encoding="unicode")
