"""Language models of each family with random weights, small enough to train in a test."""

import numpy as np
import tokenizers
import torch
import transformers

from gnuradio.cognitive.nets.radiollm.design import Design, Source

WIDTH = 192  # twice its narrow network's
SOURCE = Source("Test signals.", 128)

_SIZES = {"vocab_size": 256, "hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 4}
_CONFIGS = {
    "gpt2": lambda: transformers.GPT2Config(**_SIZES, bos_token_id=0, eos_token_id=0),
    "bert": lambda: transformers.BertConfig(**_SIZES, intermediate_size=64),
    "llama": lambda: transformers.LlamaConfig(
        **_SIZES, intermediate_size=64, num_key_value_heads=2
    ),
}


def write(folder, family, seed=0):
    torch.manual_seed(seed)
    transformers.AutoModel.from_config(_CONFIGS[family]()).save_pretrained(folder)
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    words = tokenizers.Tokenizer(tokenizers.models.BPE({c: n for n, c in enumerate(letters)}, []))
    words.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder)
    return str(folder)


def design(backbone, **changes):
    small = {"sources": (SOURCE,), "width": WIDTH, "stem": 16, "anchors": 40, "feed_forward": 64}
    return Design(backbone=backbone, **small | changes)


def frames(count=4, length=128, seed=0):
    return torch.from_numpy(np.random.default_rng(seed).normal(size=(count, length, 2))).float()
