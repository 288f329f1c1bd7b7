"""The first layers of a frozen language model, with LoRA adapters."""

import copy
import hashlib
import warnings
from typing import Any

import peft
import torch
import transformers
from torch import Tensor, nn

from ...core.errors import ModelError

LAYERS, LORA_RANK = 6, 8

#: For each family: the layers that take an adapter, and the name of its last normalisation.
_FAMILIES = {
    "gpt2": (["c_attn", "c_proj", "c_fc"], "ln_f"),
    "bert": (["query", "key", "value", "dense"], None),
    "llama": ([f"{name}_proj" for name in ("q", "k", "v", "o", "gate", "up", "down")], "norm"),
}


def _load(name: str, pretrained: bool) -> tuple[Any, Any]:
    """(model, tokenizer). Only safetensors are read, and none of a model's own code is run."""
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.model_type not in _FAMILIES:
        raise ValueError(f"it is a {config.model_type} model")
    config.num_hidden_layers = min(config.num_hidden_layers, LAYERS)
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"  # the same function, in one pass
    options: dict[str, Any] = {"dtype": torch.float32, "trust_remote_code": False}
    options["attn_implementation"] = "eager"  # it exports, and on few tokens it is the fastest
    if config.model_type == "bert":
        options["add_pooling_layer"] = False
    if pretrained:
        model = transformers.AutoModel.from_pretrained(
            name, config=config, use_safetensors=True, **options
        )
    else:
        with torch.random.fork_rng([]):
            torch.manual_seed(0)  # frozen weights are not saved, so they must come out the same
            model = transformers.AutoModel.from_config(config, **options)
    return model, transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def _is_frozen(name: str) -> bool:
    return name.startswith("backbone.model.") and ".lora_" not in name


def _leave_out_frozen(module: nn.Module, state: dict[str, Tensor], *_: object) -> None:
    for name in list(filter(_is_frozen, state)):
        del state[name]


def _excuse_frozen(module: nn.Module, keys: Any) -> None:
    keys.missing_keys[:] = [name for name in keys.missing_keys if not _is_frozen(name)]


class Backbone(nn.Module):
    """Its last normalisation is left out, as the caller has a trainable one.

    A `state_dict` holds none of the language model's own weights.
    """

    gain: Tensor  # of the signal's tokens, on their way in

    def __init__(self, name: str, pretrained: bool, dropout: float) -> None:
        super().__init__()
        transformers.logging.set_verbosity_error()  # that the later layers go unused
        transformers.logging.disable_progress_bar()
        try:
            self.model, self.tokenizer = _load(name, pretrained)
        except Exception as error:  # the hub's and the readers' errors share no base
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(
                f"The language model {name} cannot be loaded: {reason}. Check the network, or give "
                "--backbone a folder with a GPT-2, BERT or LLaMA model in safetensors."
            ) from error
        family = self.model.config.model_type
        self.causal, self.width = family != "bert", int(self.model.config.hidden_size)
        adapted, last_norm = _FAMILIES[family]
        if last_norm:
            setattr(self.model, last_norm, nn.Identity())
        config = peft.LoraConfig(
            r=LORA_RANK,
            lora_alpha=LORA_RANK,
            lora_dropout=0.1,
            target_modules=adapted,
            fan_in_fan_out=family == "gpt2",
        )
        peft.inject_adapter_in_model(config, self.model)
        if not dropout:
            for module in self.model.modules():
                if isinstance(module, nn.Dropout):
                    module.p = 0.0
        self.end = nn.Parameter(self.words.mean(0).clone())
        self.register_buffer("gain", torch.ones(()))
        self._kept: Any = None
        self.register_state_dict_post_hook(_leave_out_frozen)
        self.register_load_state_dict_post_hook(_excuse_frozen)

    @property
    def words(self) -> Tensor:
        words: Tensor = self.model.get_input_embeddings().weight
        return words

    @property
    def fingerprint(self) -> str:
        """Tells this model from others of its shape, wherever it was loaded from."""
        return hashlib.sha256(self.words[:256].cpu().numpy().tobytes()).hexdigest()[:16]

    def _ids(self, texts: list[str]) -> tuple[Tensor, Tensor]:
        """Padded on the left, and a mask of the real tokens."""
        rows = self.tokenizer(texts, add_special_tokens=False)["input_ids"]
        longest = max(map(len, rows))
        ids = torch.tensor([[-1] * (longest - len(row)) + row for row in rows])
        ids = ids.to(self.words.device)
        return ids.clamp(min=0), ids >= 0

    def summed(self, texts: list[str]) -> Tensor:
        """The sum of each text's word embeddings."""
        ids, real = self._ids(texts)
        return nn.functional.embedding_bag(
            ids, self.words, mode="sum", per_sample_weights=real.float()
        )

    def embedded(self, texts: list[str]) -> tuple[Tensor, Tensor | None]:
        """Each text's word embeddings, and with several a mask of those that are not padding."""
        ids, real = self._ids(texts)
        return self.words[ids], real if len(texts) > 1 else None

    def forward(self, tokens: Tensor, prefix: Tensor, real: Tensor | None = None) -> Tensor:
        """The outputs at `tokens` (batch, n, width). prefix: (batch or 1, k, width)."""
        tokens = tokens * self.gain
        if self.causal and real is None:
            return self._after_shared(prefix, tokens)
        batch, first, count = tokens.shape[0], int(prefix.shape[1]), int(tokens.shape[1])
        parts = [prefix.expand(batch, -1, -1), tokens, self.end.expand(batch, 1, -1)]
        padding = {}
        if real is not None:
            mask = nn.functional.pad(real, (0, count + 1), value=True).long()
            padding = {"attention_mask": mask, "position_ids": (mask.cumsum(1) - 1).clamp(min=0)}
        out = self.model(inputs_embeds=torch.cat(parts, 1), use_cache=False, **padding)
        hidden: Tensor = out.last_hidden_state[:, first : first + count]
        return hidden

    def _remember(self, prefix: Tensor) -> Any:
        return self.model(inputs_embeds=prefix, use_cache=True).cache

    def _after_shared(self, prefix: Tensor, tokens: Tensor) -> Tensor:
        """A causal model reads each distinct prefix once, and nothing depends on its end token."""
        which: Tensor | slice = slice(None)
        if len(prefix) > 1:
            distinct, inverse = prefix.detach().unique(dim=0, return_inverse=True)
            rows = torch.arange(len(prefix), device=prefix.device)
            examples = rows.new_zeros(len(distinct)).scatter_reduce(0, inverse, rows, "amax")
            prefix, which = prefix[examples], inverse  # `distinct` itself has no gradient
        cache = self._remember(prefix) if self._kept is None else copy.copy(self._kept)
        cache.layers = [copy.copy(layer) for layer in cache.layers]
        for layer in cache.layers:
            layer.keys = layer.keys[which].expand(tokens.shape[0], -1, -1, -1)
            layer.values = layer.values[which].expand(tokens.shape[0], -1, -1, -1)
        first, count = int(prefix.shape[1]), int(tokens.shape[1])
        mask = torch.full((1, 1, count, first + count), -1e9, device=tokens.device).triu(first + 1)
        out = self.model(inputs_embeds=tokens, cache=cache, attention_mask=mask, use_cache=True)
        hidden: Tensor = out.last_hidden_state
        return hidden

    @torch.no_grad()
    def freeze(self, prefix: Tensor) -> None:
        """For export: add the adapters to their layers, and keep the prefix's keys and values."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for module in self.model.modules():
                if isinstance(module, peft.tuners.lora.LoraLayer):
                    module.merge()
        self._kept = self._remember(prefix) if self.causal else None
