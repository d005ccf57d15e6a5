import pytest
from tokenizers import Tokenizer, decoders, models, normalizers

from feedbench.errors import InputError
from feedbench.sampling.tokenizing import tokenized


def byte_alphabet():
    """GPT-2's stand-in for each byte."""
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    return list(map(chr, [*plain, *range(256, 512 - len(plain))]))


@pytest.fixture
def tiny(tmp_path):
    """Saves a byte-level tokenizer whose one longer token is `ab`."""

    def save(normalizer=None):
        vocabulary = {token: n for n, token in enumerate([*byte_alphabet(), "ab"])}
        tokenizer = Tokenizer(models.BPE(vocabulary, [("a", "b")], byte_level=True))
        tokenizer.normalizer = normalizer
        tokenizer.decoder = decoders.ByteLevel()
        tokenizer.save(tmp_path / "tokenizer.json")
        return str(tmp_path / "tokenizer.json")

    return save


def test_a_chunk_is_a_token_and_a_split_character_waits_for_its_end(tiny):
    chunks, ids = tokenized("ab🎉<｜DSML｜é<think>", "tokens", "deepseek-v4", tiny())
    assert chunks == ["ab", "🎉", "<", "｜DSML｜", "é", "<think>"]
    assert list(map(len, ids)) == [1, 4, 1, 1, 2, 1]


def test_single_tokens_are_those_of_the_dialect(tiny):
    file = tiny()
    assert tokenized("[ARGS]", "tokens", "mistral", file)[0] == ["[ARGS]"]
    assert tokenized("[ARGS]", "tokens", "hermes", file)[0] == list("[ARGS]")


@pytest.mark.parametrize(
    ("chunking", "chunks"),
    [("3", ["abab", "ab", "<think>", "xy", "z"]), ("complete", ["ababab<think>xyz"])],
)
def test_other_chunkings_cut_between_tokens(tiny, chunking, chunks):
    found, ids = tokenized("".join(chunks), chunking, "hermes", tiny())
    assert (found, sum(map(len, ids))) == (chunks, 7)


@pytest.mark.parametrize("text", ["", " a \n", "cafe\u0301", "a\ufffdb", "a\ufffd"])
def test_the_text_comes_through_unchanged(tiny, text):
    chunks, ids = tokenized(text, "tokens", "hermes", tiny(normalizers.NFC()))
    assert ("".join(chunks), sum(map(len, ids))) == (text, len(text.encode()))


def test_a_tokenizer_that_changes_the_text_is_refused(tiny):
    with pytest.raises(InputError, match=r"does not give back the text.*'Big'"):
        tokenized("a Big", "tokens", "hermes", tiny(normalizers.Lowercase()))


@pytest.mark.parametrize("name", ["missing.json", "./missing", "broken.json", "."])
def test_a_file_that_is_no_tokenizer_is_refused_in_one_line(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.json").write_text("{}")
    with pytest.raises(InputError, match=r"^the tokenizer .* cannot be loaded .*Hugging Face$"):
        tokenized("text", "tokens", "hermes", name)
