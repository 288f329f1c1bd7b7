"""The LDPC encoder, with its shortening, puncturing and repetition (19.3.11.7)."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bits import Bits
from .coding import CodeRate, ceil_div
from .ldpc_tables import PROTOTYPES


class Codewords(NamedTuple):
    """How a payload is spread over codewords."""

    n_cw: int
    l_ldpc: int
    n_shrt: int  # zeros that fill the codewords and are not sent
    needs_more_room: bool  # too much parity would be punctured, so the packet has to grow


def plan_codewords(n_pld: int, n_avbits: int, rate: CodeRate) -> Codewords:
    """Fit n_pld payload bits to n_avbits coded bits (19.3.11.7.5, steps b to d)."""
    num, den = rate
    spare = (n_avbits - n_pld) * den / (den - num)
    if n_avbits <= 648:
        n_cw, l_ldpc = 1, 1296 if spare >= 912 else 648
    elif n_avbits <= 1296:
        n_cw, l_ldpc = 1, 1944 if spare >= 1464 else 1296
    elif n_avbits <= 1944:
        n_cw, l_ldpc = 1, 1944
    elif n_avbits <= 2592:
        n_cw, l_ldpc = 2, 1944 if spare >= 2916 else 1296
    else:
        n_cw, l_ldpc = ceil_div(n_pld * den, 1944 * num), 1944
    n_parity = n_cw * l_ldpc * (den - num) // den
    n_shrt = n_cw * l_ldpc - n_parity - n_pld
    n_punc = max(0, n_pld + n_parity - n_avbits)
    little_shortening = 10 * n_shrt * (den - num) < 12 * n_punc * num
    needs_more_room = 10 * n_punc > (n_parity if little_shortening else 3 * n_parity)
    return Codewords(n_cw, l_ldpc, n_shrt, needs_more_room)


def ldpc_encode(bits: Bits, plan: Codewords, n_avbits: int, rate: CodeRate) -> Bits:
    """Encode a payload into exactly n_avbits bits (19.3.11.7.5, steps c to f)."""
    n_cw, l_ldpc = plan.n_cw, plan.l_ldpc
    k = l_ldpc * rate[0] // rate[1]
    n_info = k - _share(plan.n_shrt, n_cw)
    excess = len(bits) + n_cw * (l_ldpc - k) - n_avbits
    n_sent = n_info + l_ldpc - k + (-_share(excess, n_cw) if excess > 0 else _share(-excess, n_cw))

    # The first codewords take the remainders, so there are at most three runs of equal shape.
    edges = sorted({0, plan.n_shrt % n_cw, abs(excess) % n_cw, n_cw})
    runs = []
    used = 0
    for first, end in pairwise(edges):
        info = bits[used : used + (end - first) * n_info[first]].reshape(end - first, -1)
        used += info.size
        words = np.hstack([info, parity_bits(info, l_ldpc, rate)])
        if excess < 0:
            words = np.tile(words, ceil_div(n_sent[first], words.shape[1]))
        runs.append(words[:, : n_sent[first]].ravel())
    return np.concatenate(runs)


def parity_bits(info: Bits, l_ldpc: int, rate: CodeRate) -> Bits:
    """The parity of each row of info (codewords, bits). Missing information bits are zeros."""
    columns = np.zeros((l_ldpc * rate[0] // rate[1] + 1, len(info)), np.uint8)
    columns[: info.shape[1]] = info.T
    checks = np.bitwise_xor.reduce(columns.take(_checked_bits(l_ldpc, rate), axis=0))

    # The first parity column holds shifts 1, 0 and 1, and the others form a staircase. So the
    # sum of all block rows is the first parity block, and each row then yields the next block.
    first = np.bitwise_xor.reduce(checks)
    checks[0] ^= np.concatenate([first[1:], first[:1]])
    checks[len(checks) // 2] ^= first
    blocks = [first, checks[0]]
    for row in checks[1:-1]:
        blocks.append(blocks[-1] ^ row)
    return np.concatenate(blocks).T


def _share(total: int, parts: int) -> NDArray[np.int_]:
    return total // parts + (np.arange(parts) < total % parts)


@cache
def _checked_bits(l_ldpc: int, rate: CodeRate) -> NDArray[np.intp]:
    """The information bits in each parity check, as (terms, block rows, Z), padded with -1."""
    z = l_ldpc // 24
    rows = [line.split() for line in PROTOTYPES[l_ldpc, rate].strip().splitlines()]
    terms = [
        [(column, int(shift)) for column, shift in enumerate(row[: -len(rows)]) if shift != "-"]
        for row in rows
    ]
    table = np.full((max(map(len, terms)), len(rows), z), -1, np.intp)
    for row, row_terms in enumerate(terms):
        for term, (column, shift) in enumerate(row_terms):
            table[term, row] = column * z + (np.arange(z) + shift) % z
    return table
