"""The Transformer. It reads an offer once, and scores every choice of every claim in it."""

import torch
from torch import Tensor, nn

from .batch import Batch
from .encoders import Encoder
from .settings import SIZES, Architecture

# Attention scores are squashed to within this, so their exponentials need no shifting.
_STRONGEST_ATTENTION = 10.0
_GAIN = 4.0  # on scores, so that sharp choices need no large weights


class Layer(nn.Module):
    """A pre-norm encoder layer that attends along edges only, with a bias for each edge."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.norm, self.project = nn.LayerNorm(width), nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Tensor, reader: Tensor, read: Tensor, bias: Tensor) -> Tensor:
        count, width = tokens.shape
        query, key, value = self.project(self.norm(tokens)).chunk(3, 1)
        # Sums within a head are matrix products: quicker than reducing a short last axis.
        head_of = torch.eye(self.heads, device=tokens.device).repeat_interleave(
            width // self.heads, 0
        )
        products = query.contiguous().index_select(0, reader) * key.contiguous().index_select(
            0, read
        )
        scores = torch.addmm(bias, products, head_of, alpha=(width // self.heads) ** -0.5)
        weights = (_STRONGEST_ATTENTION * (scores / _STRONGEST_ATTENTION).tanh()).exp() @ head_of.T
        messages = torch.cat([weights * value.contiguous().index_select(0, read), weights], 1)
        sums = messages.new_zeros(count, 2 * width).index_add(0, reader, messages)
        tokens = tokens + self.merge(sums[:, :width] / sums[:, width:])
        return tokens + self.feed(tokens)


class Network(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width, self._heads, layers, hidden = SIZES[architecture.size]
        self.claim, self.courier, self.order = (
            Encoder(kind, width, architecture) for kind in ("claim", "courier", "courier")
        )
        self.gamble = Encoder("gamble", 2 * width, architecture)  # the fake courier and the value
        self.pair = Encoder("pair", hidden, architecture)
        self.pair_bias = nn.Linear(hidden, 2 * layers * self._heads)
        self.layers = nn.ModuleList(Layer(width, self._heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.to_policy = nn.Linear(width, hidden)
        self.take, self.stay, self.skip = (_head(hidden, hidden) for _ in range(3))
        self.value = _head(width, hidden)

    def calibrate(self, batch: Batch, standardise: bool) -> None:
        orders = batch.is_order[:, 0]
        self.claim.calibrate(batch.claims, standardise)
        self.courier.calibrate(batch.couriers[~orders], standardise)
        self.order.calibrate(batch.couriers[orders], standardise)
        self.pair.calibrate(batch.pairs, standardise)
        self.gamble.calibrate(batch.gambles, standardise)

    @torch.no_grad()
    def soften(self, temperature: float) -> None:
        for parameter in (*self.take[-1].parameters(), *self.stay[-1].parameters()):
            parameter.div_(temperature)

    def forward(
        self, batch: Batch, decisive: bool = False, by_claim: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Logits by claim and candidate, the fake courier last; and values, by offer or by claim.

        The logits are for sampling or, if `decisive`, for taking the highest.
        """
        pairs, offers = len(batch.pairs), len(batch.gambles)
        couriers = self.courier(batch.couriers)
        couriers = torch.where(batch.is_order, self.order(batch.couriers), couriers)
        tokens = torch.cat(
            [self.claim(batch.claims), couriers, *self.gamble(batch.gambles).chunk(2, 1)]
        )
        of_pairs = self.pair(batch.pairs)

        both_ways = torch.cat(self.pair_bias(of_pairs).chunk(2, 1))
        biases = nn.functional.pad(both_ways, (0, 0, 0, len(batch.reader) - 2 * pairs))
        for layer, bias in zip(self.layers, biases.split(self._heads, 1), strict=True):
            tokens = layer(tokens, batch.reader, batch.read, bias)
        tokens = self.norm(tokens)

        valued = tokens[: len(batch.claims)] if by_claim else tokens[-offers:]
        return self._logits(batch, tokens, of_pairs, decisive), self.value(valued)[:, 0]

    def _logits(self, batch: Batch, tokens: Tensor, of_pairs: Tensor, decisive: bool) -> Tensor:
        """A pair's logit is its score less that of the courier's other prospects: the claims yet
        to choose, and staying as they are. So old claims leave a courier to one that suits better.
        """
        claims, pairs, offers = len(batch.claims), len(batch.pairs), len(batch.gambles)
        mixed = self.to_policy(tokens)
        of_pairs = of_pairs + mixed.index_select(0, batch.reader[:pairs])
        take = self.take(of_pairs + mixed.index_select(0, batch.read[:pairs]))[:, 0]
        stay = self.stay(mixed[claims : -2 * offers])

        queues = nn.functional.pad(stay, (0, batch.longest_queue))
        queues = queues.flatten().index_copy(0, batch.queue_cells, take).view_as(queues) * _GAIN
        prospects = queues.cummax(1).values if decisive else queues.logcumsumexp(1)
        lead = take * _GAIN - prospects.flatten().index_select(0, batch.queue_cells - 1)

        fakes = mixed[-2 * offers : -offers].index_select(0, batch.offer_of_claim)
        table = lead.new_zeros(claims * batch.candidates).index_copy(0, batch.cells, lead)
        return torch.cat([table.view(claims, -1), self.skip(mixed[:claims] + fakes)], 1)


def _head(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.ReLU(), nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, 1))
