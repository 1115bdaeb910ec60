"""A physics-based tabletop simulator for dice games.

The names in `__init__.pyi` are the public library, described in docs/library.md. Every submodule is internal.
"""

import lazy_loader

from dicesim.core.version import VERSION

__version__ = VERSION
# Each is imported on first use, so that `dicesim --help` does not wait for numpy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
