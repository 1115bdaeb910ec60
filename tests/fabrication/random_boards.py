"""Board files of every kind of part, written in every way that people write them."""

import codecs
import json
import random

UNITS = {"mm": 1, "cm": 10, "in": 25.4}


def toml_value(value):
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {toml_value(each)}' for key, each in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(
        int(value) if isinstance(value, float) and value.is_integer() else value, ensure_ascii=False
    )


def random_board(seed):
    """The bytes of its file. Each part's name is one word, and no other line has it but that of an `on`."""
    rng = random.Random(seed)
    unit, params = rng.choice(["mm", "mm", "cm", "in"]), {}

    def number(value):
        name = f"p{len(params)}"
        params[name] = round(value, 4)
        return rng.choice([params[name]] * 3 + [name, f"2 * {name} / 2", f"{name} + 0"])

    def length(mm):
        return f"{mm} mm" if rng.random() < 0.1 else number(mm / UNITS[unit])

    def lengths(*mm):
        return [length(each) for each in mm]

    def shape():
        size = rng.randint(8, 14)
        hole = rng.choice(
            [{"radius": length(2), "at": lengths(2, 1)}, [lengths(0, 0), lengths(4, 0), lengths(0, 3)]]
        )
        corners = [(-size, -6), (5, -9), (size, 4), (0, 7), (-3, size)]
        return rng.choice(
            [
                {"rect": lengths(2 * size, 13)},
                {"rect": lengths(2 * size, 13), "holes": [hole]},
                {"radius": length(size)},
                {"radius": length(size), "inner_radius": length(4)},
                {"radius": length(size), "angles": [number(20), 130]},
                {"polygon": [lengths(*corner) for corner in corners]},
                {
                    "polygon": [[round(each / UNITS[unit], 3) for each in corner] for corner in corners],
                    "holes": [hole],
                },
            ]
        )

    def extras():
        choices = {
            "scale": rng.choice([number(1.2), [number(0.8), 1.1]]),
            "rotate": number(rng.randint(-180, 180)),
            "material": rng.choice(["felt", "Wood", "card"]),
            "color": rng.choice(["gold", "#123", "black"]),
            "label": rng.choice(["", "a # b", '"[[parts]]"']),
            "image": rng.choice(["art.png", {"file": "art.png", "size": lengths(20, 20)}]),
        }
        return {key: value for key, value in choices.items() if rng.random() < 0.25}

    field = {"rect": lengths(400, 260), "at": lengths(0, 130), "thickness": length(rng.choice([2, 2, 0]))}
    parts = [{"name": "field", **field, "multiplier": 1}]
    for row, name in enumerate(rng.sample(["alpha", "bravo", "Zoë", "delta"], rng.randint(2, 4))):
        keys = {"name": name, **shape(), "at": lengths(rng.randint(-150, 0), 40 + 60 * row), "on": "field"}
        kind = rng.choice(["print", "print", "step", "wall", "ramp"])
        keys["thickness"] = (
            rng.sample(lengths(1, 7), 2) if kind == "ramp" else length(0 if kind == "print" else 3)
        )
        if kind in ("print", "step"):
            keys |= rng.choice(
                [{"multiplier": number(3)}, {"bonus": -5}, {"multiplier": "x2", "bonus": number(4)}]
            )
            keys |= {"zone": "shared"} if rng.random() < 0.2 else {}
        if rng.random() < 0.25:
            repeats = [{"count": 3, "step": lengths(45, 0)}, {"count": [2, 1], "step": lengths(45, 0)}]
            keys["repeat"] = rng.choice(
                [*repeats, {"count": 2, "rotate": 180}] if "angles" in keys else repeats
            )
        parts.append(keys | extras())
        if kind == "step" and "rect" in keys:
            on_it = {"name": f"top{row}", "radius": length(rng.choice([5, 9])), "at": keys["at"], "on": name}
            parts.append(on_it | {"thickness": rng.choice([0, length(2)]), "multiplier": 7})

    def assignments(keys):
        spelling = rng.choice([str, str, str.title, '"{}"'.format])
        items = rng.sample(list(keys.items()), len(keys)) if rng.random() < 0.3 else keys.items()
        return [(spelling(key), value) for key, value in items]

    def table(keys):
        lines, tables, indent = [], [], rng.choice(["", "", "  "])
        for key, value in assignments(keys):
            if isinstance(value, dict) and rng.random() < 0.3:
                tables += [f"[parts.{key}]", *(f"{k} = {toml_value(v)}" for k, v in value.items())]
            elif isinstance(value, dict) and rng.random() < 0.3:
                lines += [f"{key}.{k} = {toml_value(v)}" for k, v in value.items()]
            elif isinstance(value, list) and rng.random() < 0.2:
                lines += [f"{key} = [", *(f"    {toml_value(each)}," for each in value), "]"]
            else:
                lines.append(
                    key + rng.choice([" = ", "="]) + toml_value(value) + rng.choice(["", "", "  # why"])
                )
        return "\n".join(indent + line for line in ["[[parts]]", *lines, *tables]) + rng.choice(
            ["\n", "\n\n", "\n\n# next\n"]
        )

    others = ["[launch]\ngap = '250 mm'\n", "[params]\n" + "".join(f"{k} = {v}\n" for k, v in params.items())]
    if rng.random() < 0.2:
        inline = (toml_value({k.strip('"'): v for k, v in assignments(keys)}) for keys in parts)
        blocks = ["parts = [\n  " + ",  # why\n  ".join(inline) + rng.choice([",\n]\n", "]\n"]), *others]
    else:
        blocks = list(map(table, parts))
        for other in others:
            blocks.insert(rng.randint(0, len(blocks)), other)
    text = f'# Mine\nformat = 1\nunits = "{unit}"\n' + "".join(blocks)
    text = rng.choice([text, text, text.rstrip("\n")]).replace("\n", rng.choice(["\n", "\n", "\r\n"]))
    return rng.choice([b"", b"", codecs.BOM_UTF8]) + text.encode()
