"""The published T-PRIME network (Belgiovine et al., 2024), under its checkpoints' key names."""

import torch
from torch import Tensor, nn

#: (tokens, complex samples in each) of the two sizes.
SM, LG = (24, 64), (64, 128)
SIZES = {tokens * samples: (tokens, samples) for tokens, samples in (SM, LG)}

HEADS, FEED_FORWARD, LAYERS = 8, 2048, 2


class TPrime(nn.Module):
    """Windows (batch, tokens * token_samples, 2) to logits.

    Softmax makes them the paper's single-label outputs, and a sigmoid its multi-label ones.
    """

    def __init__(self, tokens: int, token_samples: int, classes: int) -> None:
        super().__init__()
        self.tokens, self.width = tokens, 2 * token_samples
        self.norm = nn.LayerNorm(self.width)
        layer = nn.TransformerEncoderLayer(self.width, HEADS, FEED_FORWARD, batch_first=True)
        self.transformer_encoder = nn.TransformerEncoder(layer, LAYERS)
        self.pre_classifier = nn.Linear(tokens * self.width, self.width)
        self.dropout = nn.Dropout(0.5)
        self.classifier = nn.Linear(self.width, classes)

    def encode(self, iq: Tensor) -> Tensor:
        """(batch, tokens, width), for any whole number of tokens."""
        tokens = iq.reshape(-1, int(iq.shape[1]) * 2 // self.width, self.width)
        encoded: Tensor = self.transformer_encoder(self.norm(tokens))
        return encoded

    def summarize(self, iq: Tensor) -> Tensor:
        # With three axes this exports as a MatMul, which ONNX Runtime can run in 8 bits.
        flat = self.encode(iq).reshape(-1, 1, self.tokens * self.width)
        summary: Tensor = self.pre_classifier(flat)[:, 0].relu()
        return summary

    def forward(self, iq: Tensor) -> Tensor:
        logits: Tensor = self.classifier(self.dropout(self.summarize(iq)))
        return logits


class Transfer(TPrime):
    """The transfer form: a frozen trunk, then a new linear layer and a new classifier."""

    def __init__(self, tokens: int, token_samples: int, classes: int) -> None:
        super().__init__(tokens, token_samples, classes)
        del self.classifier
        self.requires_grad_(False)
        self.trainable_layer = nn.Linear(self.width, self.width)
        self.trainable_classifier = nn.Linear(self.width, classes)

    def forward(self, iq: Tensor) -> Tensor:
        summary = self.dropout(self.trainable_layer(self.summarize(iq)))
        logits: Tensor = self.trainable_classifier(summary)
        return logits


class Pooled(nn.Module):
    """A TPrime while it trains, with one block of `pre_classifier` shared by all tokens.

    Where windows start at random, no token's place says anything, so sharing loses nothing and
    leaves far less to learn. `unfold` gives the published network with the same outputs.
    """

    def __init__(self, net: TPrime) -> None:
        super().__init__()
        self.net = net
        net.pre_classifier = nn.Linear(net.width, net.width)

    def forward(self, iq: Tensor) -> Tensor:
        summary = self.net.pre_classifier(self.net.encode(iq).mean(1)).relu()
        logits: Tensor = self.net.classifier(summary)
        return logits

    def unfold(self) -> TPrime:
        net, state = self.net, self.net.state_dict()
        shared = state["pre_classifier.weight"]
        state["pre_classifier.weight"] = shared.repeat(1, net.tokens) / net.tokens
        whole = TPrime(net.tokens, net.width // 2, net.classifier.out_features)
        whole.load_state_dict(state)
        return whole.eval()


@torch.no_grad()
def start_from_spectra(net: TPrime) -> None:
    """First weights with which layer 1 takes each token's spectrum and layer 2 adds their mean.

    From random weights, the network spends most of a long run finding the Fourier transform.
    """
    first, second = net.transformer_encoder.layers
    width, samples = net.width, net.width // 2
    time = torch.arange(samples) + 0.5
    sine = torch.sin(torch.pi * time / samples)
    tapers = torch.stack([sine**0.5, sine**1.5])
    phases = FEED_FORWARD // width // len(tapers)
    turns = torch.arange(width)[:, None, None, None] / width * time
    turns = turns + (torch.arange(phases)[:, None] + torch.tensor([0, 0.5])[:, None, None]) / phases
    filters = torch.polar(tapers[:, None].expand_as(turns), 2 * torch.pi * turns)
    rows = torch.view_as_real(filters).reshape(FEED_FORWARD, width)
    first.linear1.weight.copy_(rows / rows.norm(dim=1, keepdim=True))
    first.linear1.bias.zero_()
    # Rectified at several phases, a filter's outputs sum to its magnitude, which outweighs the
    # samples that the residual path still carries.
    sums = torch.eye(width).repeat_interleave(FEED_FORWARD // width, 1)
    first.linear2.weight.copy_(sums * 16 * width / FEED_FORWARD)
    first.self_attn.out_proj.weight.zero_()
    second.self_attn.in_proj_weight[: 2 * width] *= 0.3
    second.self_attn.in_proj_weight[2 * width :] = torch.eye(width) * 1.5
    second.self_attn.out_proj.weight.copy_(torch.eye(width) * 2)
