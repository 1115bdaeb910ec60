import pytest

from dicesim.viewer.gl.cards import fitted, text_width


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("", 1),
        ("Throw again", 1),
        ("Double or nothing on the bull", 2),
        ("Bank half of the points, and throw again with the other half at stake", 3),
    ],
)
def test_a_long_text_takes_more_lines_and_stays_whole_and_readable(text, count):
    lines, size = fitted(text, (17, 15, 11), 178, True)
    assert (" ".join(lines), len(lines), size >= 11) == (text, count, True)
    assert max(text_width(line, size) for line in lines) <= 178 + 1e-9
