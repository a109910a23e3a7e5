import pytest

from apps.lib.decoding import as_utf8, editable_text, encode_like, is_utf16, text_of, utf16_as_utf8

TEXT = "Zoë 名前 🙂\n"
MARKED = f"\ufeff{TEXT}"


@pytest.mark.parametrize("data", [TEXT.encode(), *map(MARKED.encode, ["utf-8", "utf-16-le", "utf-16-be"])])
def test_a_file_means_the_same_with_any_mark(data):
    assert text_of(data) == TEXT
    assert as_utf8(data) == TEXT.encode()


def test_invalid_utf8_is_replaced_for_showing_and_kept_for_a_parser():
    data = "Zoë".encode("cp1252")

    assert (text_of(data), as_utf8(data), is_utf16(data)) == ("Zo\ufffd", data, False)


def test_utf16_is_converted_wherever_its_blocks_end():
    data = TEXT.encode("utf-16")
    single_bytes = [bytes([byte]) for byte in data]

    assert b"".join(utf16_as_utf8(single_bytes)) == TEXT.encode()
    assert b"".join(utf16_as_utf8([data[:-1]])) == TEXT[:-1].encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_edited_file_has_a_mark_only_if_it_had_one(encoding):
    original = TEXT.encode(encoding)

    assert encode_like(editable_text(original) + "more", original) == f"{TEXT}more".encode(encoding)


def test_utf16_is_not_edited():
    with pytest.raises(UnicodeDecodeError):
        editable_text(TEXT.encode("utf-16"))
