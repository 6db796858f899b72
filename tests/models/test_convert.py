import json

import gguf
import numpy as np
import pytest
from models.servers import asking
from models.tiny import TEMPLATE, save_tiny_model

from workings.core.errors import ModelUnavailableError, UsageError
from workings.models import load_model
from workings.models.embedded.convert import convert
from workings.models.embedded.process import Process
from workings.models.embedded.sources import find_source

pytestmark = pytest.mark.usefixtures("cache")

LLAMA_3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
SMOLLM3 = {
    "model_type": "smollm3",
    "num_hidden_layers": 4,
    "pad_token_id": 0,
    "tie_word_embeddings": True,
}


async def converted(folder):
    return await find_source(str(folder)).fetch()


@pytest.mark.parametrize("layout", [{"dtype": "BF16"}, {"dtype": "F16"}, {"new_layout": True}])
async def test_every_way_of_saving_gives_the_same_file(tmp_path, layout):
    plain = await converted(save_tiny_model(tmp_path / "plain"))
    other = await converted(save_tiny_model(tmp_path / "other", **layout))
    assert plain.read_bytes() == other.read_bytes()


async def test_a_folder_is_converted_again_when_it_changes(tmp_path, cache):
    async def reply(folder):
        return (await load_model(f"local:{folder}").complete(asking(max_tokens=12))).text

    folder = save_tiny_model(tmp_path / "trained", shards=3)
    before, file = await reply(folder), await converted(folder)
    made = file.stat().st_mtime_ns
    assert (await converted(folder)).stat().st_mtime_ns == made
    save_tiny_model(folder, shards=3, seed=1)
    assert await reply(folder) != before
    assert len(list(cache.rglob("*.gguf"))) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "config",
    [
        {"shards": 2, "tie_word_embeddings": False},
        {"tie_word_embeddings": True, "new_layout": True},
        {"rope_scaling": LLAMA_3_ROPE},
        SMOLLM3,
    ],
    ids=["sharded", "tied", "llama3", "smollm3"],
)
async def test_predicts_what_transformers_predicts(tmp_path, config):
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    folder = save_tiny_model(tmp_path / "tiny", **config)
    if "shards" in config:  # as it saves them itself
        whole = transformers.LlamaForCausalLM.from_pretrained(save_tiny_model(tmp_path / "whole"))
        for file in folder.glob("model*"):
            file.unlink()
        whole.save_pretrained(folder, max_shard_size="100KB")
    tokens = list(range(67, 93)) + list(range(35, 61))
    logits = transformers.AutoModelForCausalLM.from_pretrained(folder)(
        torch.tensor([tokens])
    ).logits
    expected = logits[0, -1].log_softmax(-1).tolist()

    process = Process(await converted(folder), 512, None)
    try:
        await process.ready()
        # The server gives no probabilities with half a character, so have it write a letter.
        body = {"prompt": tokens, "n_predict": 1, "n_probs": 20, "logit_bias": [[tokens[0], 100]]}
        reply = await process.call("/completion", body)
    finally:
        process.kill()
    got = {
        each["id"]: each["logprob"] for each in reply["completion_probabilities"][0]["top_logprobs"]
    }
    assert got == pytest.approx({token: expected[token] for token in got}, abs=0.12)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", '{"model_type": "gemma"}', "'gemma' model"),
        ("config.json", '{"model_type": "llama"}', "lacks 'num_hidden_layers'"),
        ("config.json", "{", "Can't read"),
        ("tokenizer.json", "{}", "tokenizer.json"),
        ("model.safetensors", "version https://git-lfs", "not a safetensors file"),
    ],
)
async def test_a_damaged_folder_is_named(tmp_path, cache, file, content, message):
    (save_tiny_model(tmp_path / "tiny") / file).write_text(content)
    with pytest.raises(UsageError, match=message):
        await load_model(f"local:{tmp_path / 'tiny'}").prepare()
    assert not list(cache.rglob("*.gguf"))


@pytest.mark.parametrize(
    ("quantisation", "exported", "types"),
    [
        ("Q4_K_M", True, {"Q4_K", "Q6_K", "Q8_0", "F32"}),
        ("Q4_K_M", False, {"Q4_0", "Q8_0", "F32"}),
        ("Q4_0", True, {"Q4_0", "Q6_K", "F32"}),
    ],
)
async def test_four_bits_stay_near_the_weights(
    tmp_path, monkeypatch, quantisation, exported, types
):
    folder = save_tiny_model(tmp_path / "tiny", hidden_size=256, **SMOLLM3)
    exact = gguf.GGUFReader(await converted(folder)).tensors
    if not exported:
        monkeypatch.setattr("workings.models.embedded.quantise._quantize_chunk", lambda: None)
    await convert(folder, tmp_path / "small.gguf", "tiny", quantisation)
    small = gguf.GGUFReader(tmp_path / "small.gguf").tensors
    assert {tensor.tensor_type.name for tensor in small} == types
    for pair in zip(exact, small, strict=True):
        before, after = (gguf.dequantize(each.data, each.tensor_type) for each in pair)
        assert np.linalg.norm(after - before) < 0.12 * np.linalg.norm(before)
    reply = await load_model(f"local:{tmp_path / 'small.gguf'}").complete(asking(max_tokens=2))
    assert reply.usage.output_tokens == 2


async def test_the_date_in_a_chat_template_is_fixed(tmp_path):
    template = "{{ strftime_now('%d %B %Y') }}" + TEMPLATE
    file = await converted(save_tiny_model(tmp_path / "tiny", template=template))
    written = gguf.GGUFReader(file).fields["tokenizer.chat_template"].contents()
    assert written == '{{ "08 July 2025" }}' + TEMPLATE


def test_an_adapter_must_be_merged(tmp_path):
    (tmp_path / "adapter_config.json").write_text("{}")
    with pytest.raises(UsageError, match="Merge it"):
        load_model(f"local:{tmp_path}")


async def test_a_damaged_gguf_is_an_error_and_not_a_crash(tmp_path, capfd):
    whole = (await converted(save_tiny_model(tmp_path / "tiny"))).read_bytes()
    (tmp_path / "half.gguf").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(ModelUnavailableError, match=r"could not load .*half\.gguf: .*corrupt"):
        await load_model(f"local:{tmp_path / 'half.gguf'}").prepare()
    assert capfd.readouterr() == ("", "")


async def test_a_sentencepiece_tokenizer_merges_in_its_own_order(tmp_path):
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(200))]
    tokens += ["▁", "a", "b", "c", "ab", "bc", "▁a"]
    tokenizer = {
        "added_tokens": [{"id": n, "content": tokens[n], "special": True} for n in range(3)],
        "post_processor": {"single": [{"SpecialToken": {"id": "<s>"}}]},
        "model": {
            "type": "BPE",
            "byte_fallback": True,
            "vocab": {token: number for number, token in enumerate(tokens)},
            "merges": ["b c", "a b", "▁ a"],
        },
    }
    folder = save_tiny_model(tmp_path / "tiny", bos_token_id=1, eos_token_id=[2])
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    process = Process(await converted(folder), 512, None)
    try:
        await process.ready()
        reply = await process.call("/tokenize", {"content": "abc!", "add_special": True})
    finally:
        process.kill()
    assert [tokens[number] for number in reply["tokens"]] == ["<s>", "▁a", "bc", "<0x21>"]
