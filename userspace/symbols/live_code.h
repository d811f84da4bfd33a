/* SPDX-License-Identifier: GPL-2.0 */
/* Live code: the kernel or a module as it ran during a window, with the kernel's own patches. */
#ifndef SYMBOLS_LIVE_CODE_H
#define SYMBOLS_LIVE_CODE_H

#include "symbols/image.h"

/* Never changes, and is never freed, so that profiles and decoders can point to it. */
struct live_code {
	struct image image;
	struct segment segment; /* the only one of @image */
	const void
		*symbols; /* as the body of a SYMBOLS record; each start is an offset in the code */
	size_t symbols_size;
};

#endif /* SYMBOLS_LIVE_CODE_H */
