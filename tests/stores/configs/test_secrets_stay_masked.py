import json

import pytest

from apps.stores.configs.masking import masked, masked_comments, unmasked
from apps.stores.errors import Invalid

SERVER = {
    "url": "https://me:SECRET1@host/mcp?api_key=SECRET2&v=${V}",
    "args": ["--token", "SECRET3", "--root", ".", "--api-key=SECRET4", "-e", "DB=SECRET5", "--key", "SECRET6"],
    "command": "sh -c 'TOKEN=SECRET7 run --password SECRET8 postgres://u:SECRET9@db/x'",
    "env": {"PLAIN": "SECRET10", "REFERENCE": "${HOME}", "DEFAULT": "${A:-SECRET11}", "EMPTY": ""},
    "headers": {"Authorization": "Bearer ${TOKEN}", "X-Key": "SECRET12"},
    "oauth": {"clientId": "public", "clientSecret": "SECRET13"},
    "bearer_token_env_var": "TRACKER_TOKEN",
}


def test_every_secret_is_masked_and_references_stay_as_written():
    shown = masked(SERVER)
    assert "SECRET" not in json.dumps(shown)
    assert shown["env"] == {"PLAIN": "[masked]", "REFERENCE": "${HOME}", "DEFAULT": "[masked]", "EMPTY": ""}
    assert shown["url"] == "https://me:[masked]@host/mcp?api_key=[masked]&v=${V}"
    assert (shown["headers"]["Authorization"], shown["bearer_token_env_var"]) == ("Bearer ${TOKEN}", "TRACKER_TOKEN")
    assert masked(shown) == shown
    assert "SECRET" not in masked_comments('# api_key = "SECRET"\n  // "DB": "SECRET",\n')


def test_an_untouched_mask_keeps_its_value_when_what_is_around_it_changes():
    edited = masked(SERVER)
    edited["url"] = edited["url"].replace("host", "other")
    edited["args"] = ["--key", "[masked]", "-v", "--token", "[masked]", "-e", "DB=[masked]"]

    kept = unmasked(edited, SERVER)

    args = ["--key", "SECRET6", "-v", "--token", "SECRET3", "-e", "DB=SECRET5"]
    assert kept == SERVER | {"url": SERVER["url"].replace("host", "other"), "args": args}


def test_a_token_in_a_prompt_survives_edits_to_other_lines():
    old = {"prompt": f"One.\nUse ghp_{'a' * 36} here.\n"}
    assert unmasked({"prompt": "Zero.\nUse [masked] here.\n"}, old)["prompt"] == old["prompt"].replace("One", "Zero")


@pytest.mark.parametrize("change", [{"env": {"NEW": "[masked]"}}, {"args": ["--name", "[masked]"]}])
def test_a_mask_is_never_written_and_never_uncovers_its_secret(change):
    with pytest.raises(Invalid):
        unmasked(change, {"args": ["--token", "SECRET"], "env": {"OLD": "SECRET"}})


def test_characters_that_cannot_be_shown_survive_edits_to_other_lines():
    old = {"body": "One.\n\x1b[1mBold\x1b[0m\n"}
    assert unmasked({"body": "Zero.\nBold\n"}, old)["body"] == old["body"].replace("One", "Zero")
