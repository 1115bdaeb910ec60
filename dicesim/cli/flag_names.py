"""The library's messages name its arguments, as in `overwrite=True` or `out=`. A command names its flags."""

import re

# Any other flag is its argument's name, with hyphens.
_FLAGS = {"overwrite": "--force", "params": "--set", "seconds": "--minutes", "values": "--sweep NAME=V,V"}
_ARGUMENT = re.compile(r'`([a-z_]+)=(?:True|"?(\w+)"?)?`')


def with_flags(message: object) -> str:
    def flag(found: re.Match[str]) -> str:
        name = _FLAGS.get(found[1], f"--{found[1].replace('_', '-')}")
        return f"{name} {found[2]}" if found[2] else name

    return _ARGUMENT.sub(flag, str(message))
