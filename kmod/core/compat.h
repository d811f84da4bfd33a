/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the kernels that the module builds for. The oldest is 6.12. */
#ifndef KMOD_CORE_COMPAT_H
#define KMOD_CORE_COMPAT_H

#include <crypto/acompress.h>
#include <linux/crypto.h>
#include <linux/types.h>
#include <linux/version.h>

#ifdef CONFIG_PREEMPT_RT
#error "profcollect allocates memory in tracepoints, which PREEMPT_RT forbids"
#endif

/* The arguments that every mmap_lock tracepoint starts with. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define MMAP_LOCK_ARGS struct mm_struct *mm, const char *memcg_path
#else
#define MMAP_LOCK_ARGS struct mm_struct *mm
#endif

/*
 * Synchronous compression from one buffer to another. Before 6.15, acomp takes only
 * scatterlists, and keeps 256 KiB for each CPU to copy them through.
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

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 18, 0)
typedef unsigned long clone_flags_t;
#else
typedef u64 clone_flags_t;
#endif

#endif /* KMOD_CORE_COMPAT_H */
