"""A file's bytes stay as they are outside its secrets, whatever their encoding."""

import random
import re

import pytest

from hermes_synapse.privacy import Redactor, redact
from hermes_synapse.privacy.encoded import redact_encoded
from tests.support.examples import example, templates
from tests.support.programs import run_cli

pytestmark = pytest.mark.native

WESTERN = ["Grüße, a senha é Grün2041", "Das Passwort für Jörg ist Ärger2041", "o código de verificação é 482193"]
SIMPLIFIED = ["你好，数据库的密码是Falcon2041。", "验证码：482193", "我的护照号码是E12345678"]
TRADITIONAL = ["你好，資料庫的密碼是Falcon2041。", "驗證碼：482193", "我的護照號碼是E12345678"]
UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
FILES = [
    *(
        (encoding, mark, [*WESTERN, *SIMPLIFIED, "😀 pw: Falcon2041"])
        for encoding in UNICODE
        for mark in ("", "\ufeff")
    ),
    ("cp1252", "", [*WESTERN, "das Passwort lautet „Falcon2041“ – 5 €"]),
    ("latin-1", "", WESTERN),
    ("gbk", "", SIMPLIFIED + TRADITIONAL),
    ("gb18030", "", [*SIMPLIFIED, "😀 密码是Falcon2041"]),
    ("big5", "", TRADITIONAL),
]
EXAMPLES = [example(line)[0] for line in templates("secrets.txt") + templates("harmless.txt")]


def redacted(data, size=1 << 18, redactor=None):
    blocks = (data[start : start + size] for start in range(0, len(data), size))
    return b"".join(redact_encoded(redactor or Redactor(), blocks))


def joined(lines, ends=("\r\n", "\r", "\n")):
    return "".join(line + ends[number % len(ends)] for number, line in enumerate(lines))


@pytest.mark.parametrize(("encoding", "mark", "lines"), FILES, ids=[f"{name}{'-bom' * len(m)}" for name, m, _ in FILES])
def test_only_the_secrets_change_wherever_the_blocks_are_cut(encoding, mark, lines):
    for ends in (["\n"], ["\r\n"], ["\r"], ["\r\n", "\r", "\n"]):
        text = joined(lines, ends) + "last line"
        assert redact(text).count("[REDACTED:") == len(lines)
        for size in (1, 2, 3, 7, 4096):
            assert redacted((mark + text).encode(encoding), size) == (mark + redact(text)).encode(encoding)


def test_each_file_and_stdin_has_its_own_encoding(tmp_path):
    for number, (encoding, mark, lines) in enumerate(FILES):
        (tmp_path / str(number)).write_bytes((mark + joined(lines)).encode(encoding))
    expected = [(mark + redact(joined(lines))).encode(encoding) for encoding, mark, lines in FILES]
    paths = [tmp_path / str(number) for number in range(len(FILES))]
    result = run_cli("redact", *paths, "-", stdin=paths[4].read_bytes())
    assert (result.returncode, result.stdout) == (0, b"".join(expected) + expected[4])


@pytest.mark.parametrize("encoding", ["cp1252", "gb18030", "big5", *UNICODE[1:]])
def test_each_example_alone_is_read_rightly(encoding):
    redactor = Redactor()
    texts = [text + "\n" for text in EXAMPLES if not text.isascii() and "?" not in text]
    texts = [text for text in texts if b"?" not in text.encode(encoding, "replace")]
    if encoding == "gb18030":
        texts = [text for text in texts if re.search("[\u4e00-\u9fff]", text)]
    assert texts
    assert [t for t in texts if redacted(t.encode(encoding), redactor=redactor) != redact(t).encode(encoding)] == []


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_rules_see_any_line_end(end):
    texts = [text for text in EXAMPLES if "\n" in text and "\r" not in text]
    assert [text for text in texts if redact(text.replace("\n", end)) != redact(text).replace("\n", end)] == []


def test_lines_may_differ_in_encoding():
    kinds = {"cp1252": WESTERN, "utf-8": WESTERN + SIMPLIFIED, "gbk": SIMPLIFIED, "big5": TRADITIONAL}
    lines = random.Random(1).choices([(line + "\n", name) for name, some in kinds.items() for line in some], k=500)
    expected = b"".join(redact(line).encode(encoding) for line, encoding in lines)
    assert redacted(b"".join(line.encode(encoding) for line, encoding in lines), 100) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16-le", "utf-16-be"])
def test_a_long_line_of_chinese(encoding):
    text = "今天上午我们开会讨论项目的安排。" * 300 + ("请检查文件，" * 5 + "密码是Falcon2041。") * 1500
    assert redacted(text.encode(encoding), 4099) == redact(text).encode(encoding)


def test_a_users_pattern_is_found_in_a_legacy_encoding():
    redactor = Redactor(patterns={"name": "张三"})
    assert redacted("to 张三\n".encode("gbk"), redactor=redactor) == b"to [REDACTED:name]\n"


@pytest.mark.parametrize(
    ("opening", "encoding", "closing"),
    [
        (b"\x80\xff\0 ", "utf-8", b" \xe5\xaf"),
        (b"\xff\xfe\0\xdc", "utf-16-le", b"\0\xd8x"),
        (b"\0\0\xfe\xff\xff\xff\xff\xff\0\0\xd8\0", "utf-32-be", b"\1"),
        (b"\xa2\xcc\xa4\x51\xff", "big5", b" \xb1"),  # two spellings of one character
    ],
)
def test_invalid_bytes_pass_through(opening, encoding, closing):
    text = " 密碼是Falcon2041。"
    for size in (1, 4096):
        data = opening + text.encode(encoding) + closing
        assert redacted(data, size) == opening + redact(text).encode(encoding) + closing


def test_any_bytes_come_back_when_nothing_is_removed():
    rng, redactor = random.Random(1), Redactor(allow=Redactor().kinds)
    for opening in (b"", b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0", b"\xef\xbb\xbf") * 60:
        data = opening + rng.randbytes(rng.choice([0, 1, 3, 30, 600]))
        assert redacted(data, rng.randint(1, 99), redactor) == data


@pytest.mark.parametrize("filler", [0, 1, 400])
@pytest.mark.parametrize(("own", "appended"), [("utf-8", "utf-16-le"), ("utf-16-le", "utf-8")])
def test_a_part_appended_in_another_width_is_searched(own, appended, filler):
    first = "\ufeff" * (own != "utf-8") + "one ordinary line\r\n" * filler + "DB_PASSWORD=Falcon2041\r\n"
    for second in (
        "ok\r\nthe password is Heron20417\r\nsent to ana@mailbox.org",
        "password=Heron20417\r\n" * 20,
        joined(SIMPLIFIED + TRADITIONAL, ["\r\n"]),
    ):
        assert "[REDACTED:" in redact(second)
        for size in (1, 2, 3, 7, 4096):
            expected = redact(first).encode(own) + redact(second).encode(appended)
            assert redacted(first.encode(own) + second.encode(appended), size) == expected
