// SPDX-License-Identifier: GPL-2.0
#include "core/stats.h"

struct pc_stats pc_stats;
