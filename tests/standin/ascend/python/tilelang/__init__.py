"""As much of tilelang-ascend as its starters use, with the signatures and the treatment of ragged
edges that its source and examples show. It runs a kernel as plain Python, a core at a time, so it
checks the arithmetic, the edges and the room, and nothing of what the real compiler accepts."""

import functools
import types

from . import language

PassConfigKey = types.SimpleNamespace(TL_ASCEND_AUTO_SYNC=0, TL_ASCEND_AUTO_CV_COMBINE=1)


def set_log_level(level):
    pass


class JITKernel:
    def __init__(self, function):
        self.torch_function = functools.partial(language.launch, function)

    def __call__(self, *arguments):
        return self.torch_function(*arguments)


def jit(*, pass_configs):
    return lambda build: functools.cache(lambda *sizes: JITKernel(build(*sizes)))
