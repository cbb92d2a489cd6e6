import json

import pytest

from hermes_synapse import InputError
from hermes_synapse._base.json_records import read_records
from hermes_synapse.app.dispatching import parse_rate, read_tasks
from hermes_synapse.dispatch.task_file import parse_tasks

TASKS = [
    {"type": "review", "goal": "Prüfe 这个\u2028", "payload": {"pr": 7}},
    {"type": "review", "goal": "Prüfe 这个\u2028", "payload": {"pr": 7}},
    {"type": "write", "goal": "Olá", "id": 12},
]
CLEAN = "".join(json.dumps(task, ensure_ascii=False) + "\n" for task in TASKS)


def content(tasks):
    return [(task.id, task.type, task.goal, task.payload, task.options) for task in tasks]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-16"),
        CLEAN.replace("\n", ",\n").rstrip().encode(),
        f"# my tasks\n```json\n{CLEAN}```\n".encode(),
        CLEAN.replace('"type"', '"Type"').replace('"goal"', '"GOAL"').encode(),
        json.dumps(TASKS, indent=2, sort_keys=True).encode(),
    ],
    ids=["bom", "utf16-crlf", "commas", "comments", "case", "array"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, data):
    (tmp_path / "tasks.jsonl").write_bytes(data)
    assert content(read_tasks(tmp_path / "tasks.jsonl")) == content(parse_tasks(CLEAN, "tasks.jsonl"))


def test_ids_depend_on_the_name_the_content_and_the_occurrence_only():
    ids = [task.id for task in parse_tasks(CLEAN, "a/tasks.jsonl")]
    assert len(set(ids)) == 3
    assert ids[2] == "12"
    assert [task.id for task in parse_tasks('{"type": "new"}\n' + CLEAN, "b/tasks.jsonl")][1:] == ids
    assert next(iter(parse_tasks(CLEAN, "other.jsonl"))).id != ids[0]


def test_a_repeated_id_with_the_same_content_is_one_task():
    assert len(parse_tasks('{"type": "t", "id": "a"}\n' * 2, "f")) == 1


def test_options_are_read_in_their_usual_spellings():
    line = (
        '{"type": "t", "Priority": "High", "retries": "3", "not-before": "2030-01-01T01:00:00+01:00", "timeout": null}'
    )
    task, exported = parse_tasks(line + '\n{"type": "t", "retries": 1.0}', "f")
    assert exported.options == {"retries": 1}
    assert task.options == {"priority": "high", "retries": 3, "not_before": 1893456000}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"type": "t", "goal": "x"', "cut short"),
        ("{'type': 't'}", "not JSON"),
        ("[1]", "must be an object"),
        ("[]", "must be an object"),
        ('{"goal": "x"}', 'no "type"'),
        ('{"type": 5}', "must be a string"),
        ('{"type": "t", "goal": ["x"]}', "goal must be a string"),
        ('{"type": "t", "paylod": 1}', "no field 'paylod'"),
        ('{"type": "t", "type": "u"}', "appears twice"),
        ('{"type": "t", "payload": NaN}', "not JSON"),
        ('{"type": "t", "priority": "urgent"}', "priority must be"),
        ('{"type": "t", "retries": -1}', "retries must be"),
        ('{"type": "t", "expires": "2030-01-01 09:00"}', "with its zone"),
        ('{"type": "t", "not_before": "20300101"}', "with its zone"),
        ('{"type": "t", "not_before": 20300101}', "with its zone"),
        pytest.param('{"type": "t", "timeout": 1' + "0" * 400 + "}", "timeout must be", id="huge"),
        ('{"type": "t", "id": "a", "context": "more"}', "already belongs"),
        ('{"type": "t", "id": "a", "payload": 2}', r"already belongs to a different task \(f, line 1\)"),
        pytest.param('{"type": "t", "payload": ' + "[" * 101 + "]" * 101 + "}", "limit of 100", id="deep"),
        pytest.param('{"type": "t", "payload": ' + "[" * 1_000_000, "limit of 100", id="bottomless"),
    ],
)
def test_a_bad_line_is_named_by_its_number(line, cause):
    with pytest.raises(InputError, match=f"^f, line 3: .*{cause}"):
        parse_tasks(f'{{"type": "t", "id": "a"}}\n\n{line}\n{{"type": "t"}}\n', "f")


def test_an_array_that_is_cut_short_is_refused():
    with pytest.raises(InputError, match="not closed"):
        parse_tasks('[{"type": "t"},', "f")


@pytest.mark.parametrize(
    "text",
    [
        f"// mine, {{all}} of them\n```json\n{CLEAN}```\n# the end",
        json.dumps([*TASKS, -12.5e10, None, "\U0001f600" * 9]),
        json.dumps(TASKS, indent=2),
        json.dumps(TASKS).replace("12", "twelve"),
        json.dumps(TASKS, indent=2).replace("12", "twelve"),
        CLEAN.replace("7}}", "7}"),
        CLEAN + '{"type": "never closed',
    ],
    ids=["comments", "one-line", "indented", "bad-column", "bad-line", "cut-short", "open-string"],
)
def test_records_and_errors_are_the_same_wherever_the_file_is_cut_into_pieces(text):
    def outcome(pieces):
        try:
            return list(read_records(pieces, "f"))
        except InputError as error:
            return str(error)

    for size in range(1, 90):
        assert outcome(text[at : at + size] for at in range(0, len(text), size)) == outcome(text)


def test_a_bad_byte_far_into_the_file_is_named_by_its_line(tmp_path):
    (tmp_path / "f").write_bytes(f"# {'ü' * 50}\r\n".encode() * 3000 + b'{"type": "\xfc"}')
    with pytest.raises(InputError, match="line 3001: not valid UTF-8"):
        read_tasks(tmp_path / "f")


def test_a_line_that_spells_out_the_id_of_a_later_one_is_that_task():
    line = '{"type": "t"}\n'
    ids = [task.id for task in parse_tasks(line * 3, "f")]
    assert [task.id for task in parse_tasks(f'{{"type": "t", "id": "{ids[0]}"}}\n' + line * 3, "f")] == ids


def test_rates_have_units_and_may_name_a_type():
    assert [parse_rate(text) for text in ("2", "30/min", "a=b=.5/s")] == [(None, 2), (None, 0.5), ("a=b", 0.5)]
    for text in ("fast", "0", "3/day"):
        with pytest.raises(InputError, match="rate"):
            parse_rate(text)
