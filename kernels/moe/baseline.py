"""moe in PyTorch eager: a loop over the experts, one operator at a time, in fp32.

Each matrix is upcast when its turn comes: all of them at once would take 11 GB at full size.
"""

import torch
from torch import Tensor

torch.set_float32_matmul_precision("highest")  # no TF32, whatever a vendor's build prefers


def run_kernel(
    stacked_expert_tokens: Tensor,
    gate_w: Tensor,
    up_w: Tensor,
    down_w: Tensor,
    routed_expert_weights: Tensor,
    group_sizes: Tensor,
    group_offsets: Tensor,
    group_padded_offsets: Tensor,
    group_idx_for_bx: Tensor,
    out: Tensor,
) -> None:
    # Read once, so that the loop never waits for the device.
    offsets, padded_offsets = group_offsets.tolist(), group_padded_offsets.tolist()
    for e, size in enumerate(group_sizes.tolist()):
        if size == 0:
            continue
        rows = slice(padded_offsets[e], padded_offsets[e] + size)
        x = stacked_expert_tokens[rows].float()
        hidden = torch.nn.functional.silu(x @ gate_w[e].float().T) * (x @ up_w[e].float().T)
        routing = routed_expert_weights[offsets[e] : offsets[e] + size, None]
        out[rows] = hidden @ down_w[e].float().T * routing


def adjust(inputs: dict[str, Tensor]) -> None:
    """For tokens that were drawn on a card: zeros the padding, as reference.c does on the host."""
    tokens, starts = inputs["stacked_expert_tokens"], inputs["group_padded_offsets"]
    ends = starts[:-1] + inputs["group_sizes"]
    row_ends = ends[inputs["group_idx_for_bx"].long()].repeat_interleave(128)
    tokens.masked_fill_((torch.arange(len(tokens), device=tokens.device) >= row_ends)[:, None], 0)
