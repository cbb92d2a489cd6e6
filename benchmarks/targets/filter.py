"""`redact` with all its rules, against engines that run only the forty of rival_rules.py. All take and return `str`."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import hyperscan
import re2

from benchmarks.measure import Row, at_least, best_times, duration
from benchmarks.rival_rules import RULES
from benchmarks.suite.filter import Repetition, texts
from hermes_synapse.privacy import Redactor, redact
from tests.support.secret_cases import cases, is_handled

Engine = Callable[[str], str]

_MARKERS = [f"[REDACTED:{name}]".encode() for name, _ in RULES]


def _with_re() -> Engine:
    passes = [(re.compile(pattern, re.ASCII), f"[REDACTED:{name}]") for name, pattern in RULES]

    def run(text: str) -> str:
        for pattern, marker in passes:
            text = pattern.sub(marker, text)
        return text

    return run


def _replaced(text: str, data: bytes, spans: list[tuple[int, int, int]]) -> str:
    if not spans:
        return text
    parts, written = [], 0
    for start, end, rule in sorted(spans):
        if start >= written:
            parts += data[written:start], _MARKERS[rule]
        written = max(written, end)
    return b"".join([*parts, data[written:]]).decode()


def _with_re2_alternation() -> Engine:
    """It does less than the others: it cannot tell which rule matched."""
    pattern = re2.compile("|".join(f"(?:{pattern})" for _, pattern in RULES).encode())

    def run(text: str) -> str:
        data = text.encode()
        return _replaced(text, data, [(*match.span(), 0) for match in pattern.finditer(data)])

    return run


def _with_re2_set() -> Engine:
    patterns = [re2.compile(pattern.encode()) for _, pattern in RULES]
    detector = re2.Set.SearchSet()
    for _, pattern in RULES:
        detector.Add(pattern.encode())
    detector.Compile()

    def run(text: str) -> str:
        data = text.encode()
        if not (hit := detector.Match(data)):
            return text
        return _replaced(text, data, [(*match.span(), rule) for rule in hit for match in patterns[rule].finditer(data)])

    return run


def _with_hyperscan() -> Engine:
    database = hyperscan.Database()
    expressions = [pattern.encode() for _, pattern in RULES]
    database.compile(expressions, ids=list(range(len(RULES))), flags=hyperscan.HS_FLAG_SOM_LEFTMOST)

    def note(rule: int, start: int, end: int, _flags: int, spans: list[tuple[int, int, int]]) -> None:
        spans.append((start, end, rule))

    def run(text: str) -> str:
        data, spans = text.encode(), []
        database.scan(data, note, context=spans)
        return _replaced(text, data, spans)

    return run


def _race(sample: list[str], rounds: int, **engines: Engine) -> dict[str, float]:
    runs = {name: partial(lambda run: list(map(run, sample)), engine) for name, engine in engines.items()}
    return best_times(rounds, **runs)


def _speed() -> Iterator[Row]:
    rivals = {"RE2": _with_re2_alternation(), "RE2 Set": _with_re2_set(), "Hyperscan": _with_hyperscan()}

    long = texts(16_384, 40)
    megabytes = sum(len(text.encode()) for text in long) / 1e6
    times = _race(long, 15, ours=redact, **rivals) | _race(long, 3, re=_with_re())
    best = min(rivals, key=times.__getitem__)
    for name, target in (("re", 100), (best, 1.3)):
        detail = f"{megabytes / times['ours']:,.0f} against {megabytes / times[name]:.3g} MB/s"
        yield at_least(f"`redact`, 16 KB texts, against {name}", times[name] / times["ours"], target, detail=detail)

    short = texts(200, 5_000)
    times = _race(short, 15, ours=redact, **rivals)
    best = min(rivals, key=times.__getitem__)
    detail = f"{duration(times['ours'] / len(short))} against {duration(times[best] / len(short))}"
    yield at_least(f"`redact`, 200-byte messages, against {best}", times[best] / times["ours"], 3, detail=detail)

    batch = best_times(5, ours=partial(Redactor().redact_many, short * 20))["ours"]
    yield Row("`redact_many`, 100,000 such messages", duration(batch))

    repeated = {unit: partial(redact, unit * (1_000_000 // len(unit))) for unit in Repetition.params}
    yield Row("`redact`, the slowest of six 1 MB repetitions", duration(max(best_times(2, **repeated).values())))


def _quality() -> Iterator[Row]:
    outcomes = [(bool(case["secrets"]), is_handled(case, redact(case["text"]))) for case in cases(2026, 22_600)]
    for secret, work in ((True, "generated secrets gone"), (False, "generated harmless texts unchanged")):
        handled = [good for has_secret, good in outcomes if has_secret == secret]
        yield at_least(work, 100 * sum(handled) / len(handled), 99.5, "%", f"of {len(handled):,}")


def rows() -> Iterator[Row]:
    yield from _speed()
    yield from _quality()
