/* SPDX-License-Identifier: GPL-2.0 */
/* Hides the differences between the kernel versions that the module supports, from 6.12 on. */
#ifndef KMOD_CORE_COMPAT_H
#define KMOD_CORE_COMPAT_H

#include <crypto/acompress.h>
#include <linux/crypto.h>
#include <linux/types.h>
#include <linux/version.h>

#ifdef CONFIG_PREEMPT_RT
#error "profcollect allocates memory in tracepoints, which PREEMPT_RT forbids"
#endif

/* The leading arguments of every mmap_lock tracepoint. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define MMAP_LOCK_ARGS struct mm_struct *mm, const char *memcg_path
#else
#define MMAP_LOCK_ARGS struct mm_struct *mm
#endif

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

/* The type of the last argument of the task_newtask tracepoint. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 18, 0)
typedef unsigned long clone_flags_t;
#else
typedef u64 clone_flags_t;
#endif

#endif /* KMOD_CORE_COMPAT_H */
