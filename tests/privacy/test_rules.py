"""What the built-in rules remove and what they leave."""

import json
import random

import pytest

from hermes_synapse import InputError
from hermes_synapse.privacy import Redactor, redact
from hermes_synapse.privacy.compiler.rulebook import compile_rulebook
from tests.support.examples import example, templates
from tests.support.secret_cases import cases, is_handled

pytestmark = pytest.mark.native

SECRETS, HARMLESS = templates("secrets.txt"), templates("harmless.txt")
TOKENS = [line.split(" ", 1) for line in templates("tokens.txt")]


def misjudged(lines):
    redactor = Redactor()
    examples = [example(line, seed) for line in lines for seed in range(3)]
    return [(text, redact(text)) for text, spans in examples if [found[1:] for found in redactor.scan(text)] != spans]


def test_exactly_the_secrets_go():
    assert misjudged(SECRETS) == []


def test_harmless_texts_stay():
    assert misjudged(HARMLESS) == []


@pytest.mark.parametrize("carrier", ["§", "use § now.", "请用§登录", '{"log": "a\\n§"}', "API_KEY='§'"])
def test_vendors_tokens_are_named_in_any_surroundings(carrier):
    outputs = [redact(carrier.replace("§", example(template)[0])) for _, template in TOKENS]
    assert outputs == [carrier.replace("§", f"[REDACTED:{kind}]") for kind, _ in TOKENS]


def test_more_than_120_kinds_are_tested():
    assert len({kind for kind, _ in TOKENS} & set(Redactor().kinds)) > 120


@pytest.mark.parametrize("seed", [1, 2])
def test_generated_cases(seed):
    assert [case["text"] for case in cases(seed, 2260) if not is_handled(case, redact(case["text"]))] == []


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_redacted_json_still_parses(ensure_ascii):
    for line in SECRETS + HARMLESS:
        text = example(line)[0]
        once = json.dumps({"a": text, text: [text, 1], "password": text}, ensure_ascii=ensure_ascii)
        for document in (once, json.dumps([once, "end"])):
            assert len(json.loads(redact(document))) == len(json.loads(document)), document


def test_a_secret_number_in_json_becomes_a_string():
    data = {"pin": 482193, "cards": [7, 4111111111111111], "note": "[4111111111111111]", "n": 5}
    expected = {"pin": "[REDACTED:pin]", "cards": [7, "[REDACTED:card]"], "note": "[[REDACTED:card]]", "n": 5}
    assert json.loads(redact(json.dumps(data))) == json.loads(redact(json.dumps(data, indent=2))) == expected
    assert json.loads(json.loads(redact(json.dumps(json.dumps(data))))) == expected


@pytest.mark.parametrize("separators", [["\n", " ", ", ", "。"], [""]], ids=["apart", "glued"])
def test_a_second_pass_changes_nothing(separators):
    rng = random.Random(1)
    fragments = [example(line)[0] for line in SECRETS + HARMLESS + [template for _, template in TOKENS]]
    for _ in range(50_000):
        text = "".join(fragment + rng.choice(separators) for fragment in rng.sample(fragments, 3))
        assert redact(redact(text)) == redact(text), text


@pytest.mark.parametrize("harmless", ["order 4111111111111111", "ssh ana@example.net", "pk_live_{an:24}"])
def test_what_was_spared_is_spared_beside_a_marker(harmless):
    harmless = example(harmless)[0]
    once = redact(example("{begin:PRIVATE KEY}{b64:64}{end:PRIVATE KEY}")[0] + harmless)
    assert once.startswith("[REDACTED:private_key]")
    assert redact(once) == once


def test_a_secret_cannot_pose_as_a_marker():
    assert redact(example("[REDACTED:sk-{hex:32}]")[0]) == "[REDACTED:[REDACTED:api_key]]"
    assert redact(example("[REDACTED:email]ghp_{an:36}")[0]) == "[REDACTED:email][REDACTED:github_token]"


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ("match = '{nothing}'", "no term"),
        ("match = 'a', colour = 1", "no field 'colour'"),
        ("match = 'a', then = 'nowhere'", "mode 'nowhere'"),
        ("match = 'a', back = '[a ]'", "white space"),
        ("match = 'a', removes = 'all'", "must be one of"),
        ("match = '(?<=a)b', then = 'search'", "must start alike"),
    ],
)
def test_a_mistake_in_a_rule_file_stops_the_build(tmp_path, rule, complaint):
    (tmp_path / "rules.toml").write_text(f"[modes]\nsearch = [{{ {rule} }}]")
    with pytest.raises(InputError, match=complaint):
        compile_rulebook(tmp_path)
