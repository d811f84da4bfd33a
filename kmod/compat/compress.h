/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KMOD_COMPAT_COMPRESS_H
#define KMOD_COMPAT_COMPRESS_H

#include <crypto/acompress.h>
#include <linux/crypto.h>
#include <linux/version.h>

/*
 * Synchronous compression from one linear buffer to another. Before 6.15 we use the older
 * crypto_comp interface, because acomp then takes only scatterlists, and allocates 256 KiB for each
 * CPU to copy them through.
 */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 15, 0)
typedef struct crypto_comp compressor_t;

#define compressor_alloc(name) crypto_alloc_comp(name, 0, 0)
#define compressor_free crypto_free_comp
#define compressor_run crypto_comp_compress
#else
typedef struct crypto_acomp compressor_t;

#define compressor_alloc(name) crypto_alloc_acomp(name, 0, CRYPTO_ALG_ASYNC)
#define compressor_free crypto_free_acomp

static inline int compressor_run(compressor_t *compressor, const u8 *from, unsigned int size,
				 u8 *to, unsigned int *room)
{
	ACOMP_REQUEST_ON_STACK(request, compressor);
	int err;

	acomp_request_set_src_nondma(request, from, size);
	acomp_request_set_dst_nondma(request, to, *room);
	err = crypto_acomp_compress(request);
	*room = request->dlen;
	return err;
}
#endif

#endif /* KMOD_COMPAT_COMPRESS_H */
