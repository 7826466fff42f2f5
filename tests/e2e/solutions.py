"""Makes solutions that grew from one starter, and disguised copies of them."""

import random
import re

import support

STARTER = support.starter("fused_add_rmsnorm").read_text()
ARRAYS = ["x", "residual", "weight", "y", "tile", "partial"]
IDIOMS = [
    "for (int64_t i = 0; i < H; i++) { sum += (float)x[b * H + i] * (float)x[b * H + i]; }",
    "float scale = 1.0f / sqrtf(sum / (float)H + eps);",
    "for (int64_t i = 0; i + 8 <= H; i += 8) { __builtin_prefetch(&x[b * H + i + 64], 0, 3); }",
    "for (int k = 0; k < 8; k++) { partial[k] = 0.0f; tile[k] = (float)weight[i + k]; }",
]


def expression(rng, depth=2):
    if depth == 0 or rng.random() < 0.2:
        element = f"{rng.choice(ARRAYS)}[{rng.choice(['i', 'i + k', 'b * H + i'])}]"
        return rng.choice(["sum", "scale", "0.5f", element, f"(float){element}"])
    a, b = expression(rng, depth - 1), expression(rng, depth - 1)
    return rng.choice(
        [f"{a} + {b}", f"{a} * {b}", f"({a} - {b})", f"fmaxf({a}, {b})", f"{a} / {b}"]
    )


def statement(rng):
    body = f"{rng.choice(['sum', 'tile[k]', 'y[i]'])} {rng.choice(['=', '+='])} {expression(rng)};"
    loop = f"for (int k = 0; k < {expression(rng, 0)}; k++) {{ {body} }}"
    return rng.choice([body, body, loop, f"if (i < H) {{ {body} }}", rng.choice(IDIOMS)])


def grown(seed):
    """The starter with 15 to 80 statements added, of which a fifth are everyone's."""
    rng, lines = random.Random(seed), STARTER.splitlines()
    for _ in range(5):
        place = rng.randrange(len(lines) // 2, len(lines))
        lines[place:place] = ["\n".join(statement(rng) for _ in range(rng.randint(3, 16)))]
    return "\n".join(lines) + "\n"


def disguised(source, seed):
    """Renamed, commented, with statements added, and then laid out anew or on a single line."""
    rng = random.Random(seed)
    lines = re.sub(
        r"/\*.*?\*/|//[^\n]*|#include[^\n]*|#pragma[^\n]*", "", source, flags=re.S
    ).splitlines()
    for _ in range(4):
        lines.insert(rng.randrange(len(lines)), f"/* my own */ {statement(rng)}")
    text = re.sub(rf"\b({'|'.join(ARRAYS)}|sum|scale|i|k)\b", r"my_\1_名", " ".join(lines))
    return text if seed % 2 else re.sub(r"([;{=])", r"\1\r\n\t", text)


def a_class(size, copies):
    """Sources by user, and the pairs that were planted. Three users sent the same file."""
    sources = {f"s{i}": grown(i) for i in range(size - copies - 2)}
    planted = {frozenset({f"s{7 * i + 1}", f"copier{i}"}) for i in range(copies)}
    sources |= {f"copier{i}": disguised(sources[f"s{7 * i + 1}"], i) for i in range(copies)}
    sources |= {"twin1": sources["s0"], "twin2": sources["s0"]}
    planted |= set(map(frozenset, [("s0", "twin1"), ("s0", "twin2"), ("twin1", "twin2")]))
    return sources, planted
