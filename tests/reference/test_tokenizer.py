"""Our token ids against those of `tokenizers`."""

import json
import random
import shutil
from importlib.resources import files

import pytest
from programs import run
from tokenizers import AddedToken, Regex, Tokenizer, normalizers, pre_tokenizers
from transformers import LlamaTokenizer, Qwen2Tokenizer

SAMPLES = [
    "",
    " ",
    "Aspirin inhibits COX-1 and COX-2 (IC50 = 3.57 µM); it's widely used, they'll say.",
    "  two spaces before,   three between, and one after ",
    "tabs\tand\nline ends\r\n\r\nand a no-break\u00a0space\u2003\u0085\u180e.",
    "아스피린은 혈소판 응집을 억제한다. 뷁 똠방각하 \u1112\u1161\u11ab",
    "👩🏽‍🔬 🧬🦠 🇰🇷 ❤️ 1️⃣",
    "阿司匹林 アスピリン аспирин أسبرين एस्पिरिन",
    "2014-12-31 ½ ² ٣٤ Ⅻ 1234567",
    "cafe\u0301 ﬁ Å Å ＡＢＣ",
    "<s>[INST] <|im_start|>system</s> <unk> <0x41> ▁ Ġ",
    "a[REFERENCE_DOC_1]b [REFERENCE_DOC_19] <gene><gene>s <genes> rare",
    "a" * 5000 + " " * 300 + "=" * 300,
]
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def texts():
    """The samples, then shreds of them joined at random."""
    rng = random.Random(0)
    source = "".join(SAMPLES[:-1])

    def shred():
        start = rng.randrange(len(source))
        return source[start : start + rng.randint(1, 8)]

    return SAMPLES + ["".join(shred() for _ in range(8)) for _ in range(2000)]


def assert_same_ids(folder, scratch):
    reference = Tokenizer.from_file(str(folder / "tokenizer.json"))
    reference.encode_special_tokens = True
    cases = texts()
    (scratch / "texts.json").write_text(json.dumps(cases))
    ours = json.loads(run("tests/reference/tokenize", folder, scratch / "texts.json"))
    for text, ids in zip(cases, ours, strict=True):
        assert ids == reference.encode(text).ids, ascii(text)


def assert_same_ids_as(tokenizer, folder):
    tokenizer.save(str(folder / "tokenizer.json"))
    assert_same_ids(folder, folder)


@pytest.fixture(scope="module")
def mistral_json(tmp_path_factory):
    """Mistral-7B-Instruct-v0.3's vocabulary, as transformers converts it."""
    folder = tmp_path_factory.mktemp("mistral")
    model = files("mistral_common") / "data/mistral_instruct_tokenizer_240323.model.v3"
    shutil.copy(model, folder / "tokenizer.model")
    return LlamaTokenizer.from_pretrained(folder, add_bos_token=True).backend_tokenizer.to_str()


def test_smollm(smollm, tmp_path):
    assert_same_ids(smollm, tmp_path)


def test_llama3_rules(smollm, tmp_path):
    tokenizer = Tokenizer.from_file(str(smollm / "tokenizer.json"))
    tokenizer.model.ignore_merges = True
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(LLAMA3_WORDS), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.add_tokens(["<gene>", "<gene>s", AddedToken("rare", normalized=False)])
    assert_same_ids_as(tokenizer, tmp_path)


def test_qwen_rules(smollm, tmp_path):
    """What transformers builds for Qwen2.5 and Qwen3, around SmolLM2's vocabulary."""
    model = json.loads(Tokenizer.from_file(str(smollm / "tokenizer.json")).to_str())["model"]
    merges = [tuple(merge) for merge in model["merges"]]
    tokenizer = Qwen2Tokenizer(vocab=model["vocab"], merges=merges).backend_tokenizer
    tokenizer.add_tokens([AddedToken("<gene>", normalized=False)])
    assert tokenizer.encode("").ids == []
    assert_same_ids_as(tokenizer, tmp_path)


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_unicode_forms(smollm, tmp_path, form):
    tokenizer = Tokenizer.from_file(str(smollm / "tokenizer.json"))
    tokenizer.normalizer = getattr(normalizers, form)()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    assert_same_ids_as(tokenizer, tmp_path)


def test_mistral(mistral_json, tmp_path):
    assert_same_ids_as(Tokenizer.from_str(mistral_json), tmp_path)


@pytest.mark.parametrize("scheme", ["always", "never"])
def test_metaspace_options(mistral_json, tmp_path, scheme):
    tokenizer = Tokenizer.from_str(mistral_json)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=scheme, split=True)
    assert_same_ids_as(tokenizer, tmp_path)


def test_llama2_rules(mistral_json, tmp_path):
    tokenizer = Tokenizer.from_str(mistral_json)
    tokenizer.pre_tokenizer = None
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    assert_same_ids_as(tokenizer, tmp_path)


@pytest.mark.parametrize("fuse", [False, True])
def test_unknown_characters(mistral_json, tmp_path, fuse):
    description = json.loads(mistral_json)
    description["model"].update(byte_fallback=False, unk_token="<unk>", fuse_unk=fuse)
    assert_same_ids_as(Tokenizer.from_str(json.dumps(description)), tmp_path)
