/* SPDX-License-Identifier: GPL-2.0 */
/* The provider that samples call stacks. */
#ifndef KMOD_SAMPLING_SAMPLING_H
#define KMOD_SAMPLING_SAMPLING_H

#include "provider.h"

extern const struct pc_provider pc_sampling_provider;

#endif /* KMOD_SAMPLING_SAMPLING_H */
