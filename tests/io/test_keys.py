"""Unknown and repeated keys in the JSON that users type."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TESTS, cli, refusal

import runshape
from runshape.inference.graphs_json import graphs_from
from runshape.inputs import Kind, open_input
from runshape.loops.project_files import gather_inputs

DIAMOND = """{"functions": [{"name": "f",
  "blocks": [{"id": 0, "weight": 100}, {"id": 1, "weight": 70}, {"id": 2}, {"id": 3, "weight": 100}],
  "edges": [{"from": 0, "to": 1}, {"from": 0, "to": 2}, {"from": 1, "to": 3}, {"from": 2, "to": 3}]}]}"""
LOOPS = TESTS / "data/loops-v1.json"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="given.json"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"weight"', '"count"', 'has "count" but no "weight".* Did you mean weight'),
        ('"weight"', '"samples"', 'has "samples" but no "weight"'),
        (
            '"weight": 70',
            '"wieght": 70',
            'function f: a block has the unknown key "wieght". Did you mean weight',
        ),
        ('"weight": 70', '"Weight": 70', '"Weight". Did you mean weight'),
        ('"weight": 70', '"weight\u00a0": 70', "U.00A0, a no-break space.*Did you mean weight"),
        ('"weight": 70', '"weight": 70, "weight": 7', 'in a block, the key "weight" is repeated'),
        (
            '"to": 2',
            '"to": 2, "unlikley": true',
            'an edge has the unknown key "unlikley". Did you mean unlikely',
        ),
        ('"id": 2', '"id": 2, "exits": true', "Did you mean exit"),
        ('"id": 2', '"ID": 2', "Did you mean id"),
        ('"edges"', '"edge"', "Did you mean edges"),
        ('"blocks"', '"edges": [], "blocks"', 'in a function, the key "edges" is repeated'),
        ('"functions"', '"Functions"', "Did you mean functions"),
        ('{"functions"', '{"functions": [], "functions"', 'the key "functions" is repeated'),
        *(
            ('{"functions"', f'{comment}{{"functions"', "line 1: not whole JSON .JSON has no comments")
            for comment in ("// mine\n", "# mine\r\n\r\n", "/* mine */ ", "/* my\n graph */\n")
        ),
        ('{"functions"', 'My graph\n{\n  "functions"', "line 1: not whole JSON .text stands before it"),
        ('{"functions"', '```json\n{"functions"', "text stands before it"),
        ('{"functions"', '\u00a0{"functions"', "line 1: .*a no-break space"),
        ('"edges"', "\u201cedges\u201d", "line 3: .*a left double quotation mark"),
        ('"edges"', "'edges'", "only double quotes"),
        ("}]}]}", "},]}]}", "comma"),
    ],
)
def test_a_graph_that_would_give_wrong_counts_is_refused(saved, old, new, message):
    with pytest.raises(runshape.RunshapeError, match=f"given.json.*{message}"):
        runshape.infer(saved(DIAMOND.replace(old, new)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"id": 2', '"id": 2, "label": "else"', '"label", which is left out. Choose from id, weight, exit'),
        ('"id": 2', '"id": 2, "height": 12', '"height", which is left out. Did you mean weight'),
        ('"id": 2', '"id": 2, "wieght": null', '"wieght"'),
        ('"id": 2', '"id": 2, "count": 30', '"count" but no "weight"'),
        ('"weight": 70', '"weight": 70, "weights": 7', '"weights"'),
        ('"weight": 70', '"weight": 70, "weight": 70', 'repeats the key "weight"'),
        ('"from"', '"colour": "red", "from"', 'an edge has the unknown key "colour"'),
        ('"name"', '"file": "f.c", "name"', 'a function has the unknown key "file"'),
        ('{"functions"', '{"version": 3, "functions"', 'the document has the unknown key "version"'),
    ],
)
def test_a_key_that_changes_nothing_gets_one_warning(saved, old, new, message):
    profile = runshape.infer(saved(DIAMOND.replace(old, new)))
    assert [block.count for block in profile.functions[0].blocks] == [100, 70, 30, 100]
    (warning,) = profile.warnings
    assert message in warning


def test_the_command_reads_its_own_output_and_writes_none_for_a_wrong_key(saved, tmp_path):
    runshape.infer(saved(DIAMOND), tmp_path / "counts.json")
    assert "warning" not in cli("infer", "counts.json", "--json", cwd=tmp_path).stderr
    assert '"count"' in refusal("infer", saved(DIAMOND.replace("weight", "count")), "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@given(st.text(max_size=8).filter(lambda key: key != "weight"))
def test_no_other_key_takes_the_place_of_weight_in_silence(key):
    document = json.loads(DIAMOND.replace('"weight": 70', f"{json.dumps(key)}: 70"))
    try:
        assert graphs_from(document, "graphs").warnings or key in ("address", "size")
    except runshape.RunshapeError:
        return


def test_many_unknown_keys_give_few_warnings():
    block = {"id": 0, **{f"note{number}": 1 for number in range(1000)}}
    assert len(graphs_from({"functions": [{"blocks": [block]}]}, "graphs").warnings) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"be-true": ["innermost"], "be-true": ["parallel"]}', '"be-true" is repeated'),
        ('{"be-true": ["innermost"], "be_true": ["parallel"]}', "'be_true' repeats be-true"),
        ('{"where": [{"depth": "> 1", "depth": "< 4"}]}', '"depth" is repeated'),
        ('{"where": [{"depth": {"!=": 1, "!=": 2}}]}', '"!=" is repeated'),
        ('{"where": {"depth": NaN}}', "depth is a number"),
        ('{"limt": 1}', "Did you mean limit"),
        ('{"be\u2011true": []}', "a non-breaking hyphen.*Did you mean be-true"),
        ('// Inner loops\n{"be-true": ["innermost"]}', "JSON has no comments"),
    ],
)
def test_a_query_that_would_lose_a_part_is_refused(saved, text, message):
    with pytest.raises(runshape.RunshapeError, match=f"given.json.*{message}"):
        runshape.find_loops(LOOPS, query=saved(text))


def test_a_query_may_say_the_same_twice(saved):
    found = runshape.find_loops(LOOPS, query=saved('{"limit": 1, "limit": 1}'))
    assert len(found.loops) == 1
    assert 'repeats the key "limit"' in found.warnings[-1]


def test_compile_commands_may_have_more_keys_but_no_wrong_ones(saved, tmp_path):
    def sources(keys):
        saved(f'[{{"file": "a.c", "command": "cc a.c", {keys}}}]', "compile_commands.json")
        return [each.source for each in gather_inputs([], tmp_path, []).sources]

    assert sources('"directory": "sub", "output": "a.o", "target": 1') == [f"{tmp_path}/sub/a.c"]
    with pytest.raises(runshape.RunshapeError, match=r'entry 1: .*"directroy" in place of directory'):
        sources('"directroy": "sub"')
    with pytest.raises(runshape.RunshapeError, match=r'entry 1: the key "file" is repeated'):
        sources('"file": "b.c"')


def test_a_no_break_space_does_not_hide_a_flag(saved, tmp_path):
    saved('[{"file": "a.c", "command": "cc\u00a0-DN=9 -c a.c"}]', "compile_commands.json")
    with pytest.raises(runshape.RunshapeError, match="a no-break space"):
        gather_inputs([], tmp_path, [])


def test_whole_numbers_may_have_a_point_as_data_frames_write_them(saved):
    profile = runshape.infer(json.loads(DIAMOND, parse_int=float))
    assert [(block.id, block.count) for block in profile.functions[0].blocks][1:3] == [(1, 70), (2, 30)]
    assert len(runshape.find_loops(LOOPS, query=saved('{"limit": 1.0}')).loops) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_graphs_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "g.json").write_text(DIAMOND.replace('"f"', '"größe"'), encoding, newline="\r\n")
    (function,) = runshape.infer(tmp_path / "g.json").functions
    assert (function.name, function.blocks[2].count) == ("größe", 30)


def test_an_edit_that_repeats_a_key_of_a_saved_result(saved):
    text = (TESTS / "data/phases-v1.json").read_text().replace('"weight":', '"weight": 0.123, "weight":', 1)
    with pytest.raises(runshape.RunshapeError, match='"weight" is repeated'):
        runshape.load_phases(saved(text))


def test_json_within_other_text_does_not_make_it_json(saved):
    assert open_input(saved("command = ['''\n{\"a\": 1}''']"), Kind.SETTINGS).kind is Kind.SETTINGS
