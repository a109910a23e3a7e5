import random

import pytest

from apps.search.words import fold
from tests.support.stores import import_store

HAYSTACK = """The rounding of computeNarwhalQuotaWindow lives in src/yonder/kiwi_jetty.py.
fatal E4077: jinx->wok[3] after git push --force; print("ok") <Button onClick={go}> self.user.id 100%
请检查琥珀灯塔模块 設定ファイルの鯨雲エラー Die ÜBERGRÖßEN ΟΔΥΣΣΕΥΣ Привет İSTANBUL cafe\u0301 हिन्दी 🦊 12→import
wrapped   over
two lines"""


def test_words_parts_paths_punctuation_and_every_script_are_found(write, found, tmp_path):
    write("hay").prompt("Look").call("Bash", {"command": "make"}, HAYSTACK)
    write("other").prompt("wok jinx kiwi yonder 3 force over wrapped 琥 珀 user self")
    import_store(tmp_path)
    queries = [
        *("rounding", "ROUND", "NarwhalQuota", "whalQuo", "src/yonder/kiwi_jetty.py", "der/kiwi_je", "self.user.id"),
        *("E4077: jinx->wok[3]", '"jinx->wok[3]"', "->", "--force", 'print("ok")', '"print("ok") <Button"', "100%"),
        *("琥珀灯塔", "鯨雲", "übergrößen", "ÜBERGRÖSSEN", "οδυσσευς", "пРИВЕТ", "istanbul", "café", "हिन्दी", "🦊"),
        *("import", '"wrapped over two"', '"ounding of compute"', '"the rounding', "={go}>"),
    ]
    assert {query: found(query) for query in queries} == {query: ["hay"] for query in queries}
    for query in ('"jinx wok"', '"rounding the"', "kiwi-jetty", "鯨塔", "1_0", "rounding absent"):
        assert found(query) == [], query


def test_every_kind_of_text_is_covered_and_labelled(write, api, tmp_path):
    session = write("s").prompt("aardvark").reply([{"type": "thinking", "thinking": "bison"}]).reply("camel")
    session.call("Bash", {"command": "dingo"}, "emu", failed=True).call("mcp__jira__search", {"q": ["ferret"]})
    session.line("custom-title", customTitle="gecko")
    import_store(tmp_path)
    labels = {"aardvark": "Prompt", "bison": "Thinking", "camel": "Reply", "dingo": "Bash", "emu": "Bash output"}
    for word, label in {**labels, "ferret": "jira · search", "gecko": "Title"}.items():
        [item] = api.items("/search", q=word)
        [snippet] = item["snippets"]
        assert (snippet["label"], snippet["text"], snippet["marks"]) == (label, word, [[0, len(word)]])
        assert snippet["failed"] == (word in ("dingo", "emu"))


def test_marks_stay_on_the_match_after_letters_that_fold_longer(write, api, tmp_path):
    write("s").prompt("Straße ﬁn " * 900 + "die GRÖßE e\u0301nd " + "x " * 300)
    import_store(tmp_path)
    [snippet] = api.items("/search", q="grösse énd")[0]["snippets"]
    assert [snippet["text"][start:end] for start, end in snippet["marks"]] == ["GRÖßE e\u0301nd"]
    assert snippet["text"][0] == snippet["text"][-1] == "…"


def test_the_end_of_a_huge_output_with_nul_and_endless_words_is_found(write, found, tmp_path):
    blob = random.Random(1).randbytes(3000).hex()
    numbers = " ".join(f"w{number}" for number in range(200_000))
    write("huge").prompt("go").call("Bash", {"command": "cat"}, f"a\x00b {numbers} {blob} sphinx wharf jockey")
    import_store(tmp_path)
    queries = ['"sphinx wharf jockey"', '"w199998 w199999"', "a\x00b", blob[:900], f'"{blob[-200:]} sphinx"']
    for query in [*queries, *(blob[start : start + 20] for start in range(80, 135, 3))]:
        assert found(query) == ["huge"], query


@pytest.mark.parametrize("most_expansions", [2, 1000])
def test_any_stretch_of_text_finds_exactly_the_sessions_that_hold_it(
    write, api, tmp_path, monkeypatch, most_expansions
):
    monkeypatch.setattr("apps.search.candidates.MOST_EXPANSIONS", most_expansions)
    monkeypatch.setattr("apps.search.candidates.FEW_ENOUGH_TO_READ", 0)
    chance = random.Random(7)
    pieces = [*"abAB1ßsSéΣς鯨雲→_./-", " ", " ", "ab" * 70]
    texts = ["x" + " ".join("".join(chance.choices(pieces, k=60)).split()) for _ in range(8)]
    for number, text in enumerate(texts):
        write(f"s{number}").prompt(text)
    ids = dict(import_store(tmp_path).sessions.values_list("native_id", "pk"))
    for _ in range(100):
        text = chance.choice(texts)
        start = chance.randrange(len(text))
        if stretch := text[start : start + chance.choice([1, 2, 3, 5, 9, 30, 200])].strip():
            holding = {ids[f"s{number}"] for number, each in enumerate(texts) if fold(stretch) in fold(each)}
            assert {item["session_id"] for item in api.items("/search", q=f'"{stretch}"')} == holding, stretch
