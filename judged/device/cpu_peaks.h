/* Measures the `cpu` device: the best of many short bursts on all its cores at once. */
#pragma once

#include "judged/config/limits.h"

/* Raises `peaks` to what it measures. */
bool cpu_peaks_measure(device_peaks *peaks, errmsg *error);
