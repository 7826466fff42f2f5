# shellcheck shell=bash
# Where the Python tools live: outside the checkout, so that every checkout shares one PyTorch.
export KJUDGE_VENV=${KJUDGE_VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/kjudge/venv}
