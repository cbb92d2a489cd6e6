"""The secret filter, and the texts that it is measured on."""

import json
import random
import string

from hermes_synapse.privacy import Redactor, redact
from hermes_synapse.privacy.compiler.tables import compile_pattern

from . import Benchmark

_PROSE = """the of and to in is that for it with as was on be at by this have from or we you not but all can when there
agent review meeting schedule release customer report question answer project deadline update server database
please should because before after tomorrow message problem change account number order summary call key token"""
_NAMES = "self value result index config request items path name data key error options response token user"
_CHINESE = """我们 今天 明天 需要 可以 已经 项目 会议 服务器 数据库 用户 问题 修改 发布 检查 文件 时间 安排 客户 报告
的 了 是 在 和 请 把 密码 ， ， 。"""
STYLES = ("prose", "code", "json", "logs", "chinese")


def _sensitive(rng: random.Random) -> str:
    tail = "".join(rng.choices(string.ascii_letters + string.digits, k=36))
    return rng.choice([f"ghp_{tail}", f"sk-{tail}", f"ana{tail[:4]}@example.net", f"password={tail[:11]}7"])


def _line(style: str, rng: random.Random) -> str:
    words = " ".join(rng.choices(_PROSE.split(), k=rng.randint(4, 14)))
    a, b, c = rng.sample(_NAMES.split(), 3)
    number = rng.randrange(10 ** rng.randint(1, 7))
    if style == "prose":
        return f"{words.capitalize()}. "
    if style == "code":
        lines = [f"{a} = {b}.get_{c}({number})", f"if {a} is not None and {b}[{c!r}]:", f"return {a}_{b}({c}={c})"]
        return "    " * rng.randint(0, 3) + rng.choice([*lines, f"# {words}"]) + "\n"
    if style == "json":
        return json.dumps({"id": f"{rng.getrandbits(64):016x}", a: words, b: number, c: [True, None]}) + "\n"
    if style == "logs":
        time = f"2026-03-{rng.randint(10, 28)} {rng.randint(10, 23)}:{rng.randint(10, 59)}:{rng.randint(10, 59)}"
        return f"{time} INFO [{a}.{b}] GET https://example.net/v1/{c}/{number} status=200 took={number % 900}ms\n"
    return "".join(rng.choices(_CHINESE.split(), k=rng.randint(6, 16))) + "。"


def texts(size: int, count: int, styles: tuple[str, ...] = STYLES) -> list[str]:
    """Texts of `size` UTF-8 bytes in equal parts of each style, with a secret in every fiftieth line."""
    rng = random.Random(size)
    made = []
    for index in range(count):
        data = b""
        while len(data) < size:
            secret = f"{_sensitive(rng)} " if rng.random() < 0.02 else ""
            data += (_line(styles[index % len(styles)], rng) + secret).encode()
        made.append(data[:size].decode(errors="ignore"))
    return made


class Redact(Benchmark):
    params = (STYLES, (200, 16_384))
    param_names = ("style", "bytes")

    def setup(self, style, size):
        self.texts = texts(size, 500_000 // size, (style,))
        redact("")

    def time_500_kb(self, style, size):
        for text in self.texts:
            redact(text)


class Bulk(Benchmark):
    def setup(self):
        self.redactor = Redactor()
        self.messages = texts(200, 20_000)
        self.chunks = texts(16_384, 100)

    def time_redact_many(self):
        self.redactor.redact_many(self.messages)

    def time_redact_stream(self):
        for _ in self.redactor.redact_stream(self.chunks):
            pass

    def peakmem_stream_of_100_mb(self):
        for _ in self.redactor.redact_stream(chunk for _ in range(61) for chunk in self.chunks):
            pass


class Repetition(Benchmark):
    """Each of these starts an attempt every few characters, and many run to the end of the text."""

    params = ("eyJ-", "password=", "password is ", "a@a.", "1234 ", "://a:")

    def setup(self, unit):
        self.text = unit * (200_000 // len(unit))
        redact("")

    def time_200_kb(self, unit):
        redact(self.text)


class Startup(Benchmark):
    def time_compile_pattern(self):
        compile_pattern("ticket", r"\b[A-Z]{2,5}-[0-9]{4,8}\b")

    def timeraw_first_call(self):
        return "from hermes_synapse import redact; redact('')"
