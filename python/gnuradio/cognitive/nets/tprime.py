"""The published T-PRIME network (Belgiovine et al., 2024)."""

from torch import Tensor, nn

#: (tokens, complex samples in each) of the large size.
LG = (64, 128)


class TPrime(nn.Module):
    """Windows (batch, tokens * token_samples, 2) of unit RMS to log probabilities."""

    def __init__(self, tokens: int, token_samples: int, classes: int) -> None:
        super().__init__()
        width = 2 * token_samples
        self.norm = nn.LayerNorm(width)
        layer = nn.TransformerEncoderLayer(width, nhead=8, dim_feedforward=2048, batch_first=True)
        self.transformer_encoder = nn.TransformerEncoder(layer, num_layers=2)
        self.pre_classifier = nn.Linear(tokens * width, width)
        self.dropout = nn.Dropout(0.5)
        self.classifier = nn.Linear(width, classes)

    def forward(self, iq: Tensor) -> Tensor:
        tokens = self.norm(iq.reshape(len(iq), -1, self.classifier.in_features))
        summary = self.pre_classifier(self.transformer_encoder(tokens).flatten(1)).relu()
        logits: Tensor = self.classifier(self.dropout(summary))
        return logits.log_softmax(-1)
