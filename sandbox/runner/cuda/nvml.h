/* What NVML knows of a card and the driver does not say. It opens no context on the card. */
#pragma once

#include <stdbool.h>

/* The number of its file in /dev, which is neither CUDA's nor nvidia-smi's. Under WSL there is
 * none, and this is -1. */
int nvml_node_number(const char *uuid);

/* False too if the card does not tell. */
bool nvml_is_throttled(const char *uuid);
