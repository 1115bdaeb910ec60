import errno

import pytest

import dicesim
from dicesim import InputError
from dicesim.core import files


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_text_reads_alike_in_every_unicode_encoding(tmp_path, encoding):
    (tmp_path / "f").write_bytes("format = 1\r\n# würfel\r\n# 骰子\r".encode(encoding))
    assert dicesim.load_board(tmp_path / "f").source == "format = 1\n# würfel\n# 骰子\n"


def test_windows_text_is_read_and_what_is_not_text_is_refused(tmp_path):
    (tmp_path / "f").write_bytes("format = 1\nname = 'würfel €'".encode("cp1252"))
    assert dicesim.load_board(tmp_path / "f").name == "würfel €"
    (tmp_path / "f").write_bytes("würfel".encode("utf-16-le"))
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        dicesim.load_board(tmp_path / "f")


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_broken_write_leaves_the_old_file_and_no_litter(tmp_path, fault, raised):
    def write_half():
        with files.atomic(tmp_path / "f", overwrite=True) as scratch:
            scratch.write_text("half")
            raise fault

    (tmp_path / "f").write_text("old")
    with pytest.raises(raised):
        write_half()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f", "old")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"kind": "dicesim game", "format": 2}', "format 2 is newer"),
        ('{"kind": "dicesim game", "format": true}', "not a version number"),
        ('{"kind": "dicesim run", "format": 1}', "is not a dicesim game"),
        ('{"kind":\n', "line 2: is damaged"),
        ("[" * 100_000, "is damaged"),
    ],
    ids=range(5),
)
def test_a_document_of_another_kind_or_a_newer_format_is_refused(text, message, tmp_path):
    (tmp_path / "game.json").write_text(text)
    with pytest.raises(InputError, match=message):
        dicesim.load_game(tmp_path / "game.json")
