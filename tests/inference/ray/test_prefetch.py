"""The next model's weights are downloaded while another model runs."""

from tests.support.hub import NAME, stand_in_hub
from tests.support.runs import clean_environment, command, qa_config, saved

# It answers only once the judge's weights are on the disk.
SYSTEM = """
import os, pathlib, time

def answer(question, paragraphs):
    while not any(pathlib.Path(os.environ["HF_HOME"]).glob("hub/*/snapshots/*/model.safetensors")):
        time.sleep(0.1)
    time.sleep(2)
    return "gold0x"
"""


def test_the_judges_weights_arrive_while_a_system_answers(tmp_path):
    (tmp_path / "waiting.py").write_text(SYSTEM)
    config = qa_config(tmp_path, 1, judge={"engine": "transformers", "model": NAME})
    config["systems"] = {"mine": {"callable": "waiting:answer", "timeout_s": 90}}
    with stand_in_hub() as hub:
        hub.files = {"config.json": "{}", "model.safetensors": "weights"}
        env = clean_environment(HF_ENDPOINT=hub.url, HF_HOME=str(tmp_path / "hf"), HF_HUB_OFFLINE="0")
        code, output = command("run", saved(config, tmp_path), cwd=tmp_path, env=env)
    # A rule decides the one verdict, so the judge never loads.
    assert code == 0 and "were fetched ahead" in output, output
    assert hub.fetched == ["config.json", "model.safetensors"]
