// SPDX-License-Identifier: GPL-2.0
#include "input/trace_extent.h"

#include <zstd.h>

/* Small enough to stay in the cache between the read and the decoder. */
#define PIECE_SIZE (64 << 10)

struct extent_reader {
	const struct input_file *file;
	chunk_fn fn;
	void *context;
	struct totals *totals;
	struct deformatter *deformatter;
	u8 piece[PIECE_SIZE];

	/* Consecutive extents in the same zstd data share one pass of decompression. */
	ZSTD_DCtx *zstd;
	const struct trace_extent *previous;
	u64 stored_read; /* compressed bytes read so far */
	u64 decompressed; /* bytes produced so far */
	bool corrupt;
	ZSTD_inBuffer in;
	u8 stored[PIECE_SIZE];
};

/*
 * Decompresses up to @size bytes into @r->piece. Returns their number, which is 0
 * at the end of the data or after corruption, or a negative errno.
 */
static ssize_t decompress_piece(struct extent_reader *r, const struct trace_extent *extent,
				size_t size)
{
	ZSTD_outBuffer out = { r->piece, size, 0 };

	while (!r->corrupt) {
		int err;

		r->corrupt = ZSTD_isError(ZSTD_decompressStream(r->zstd, &out, &r->in));
		if (r->corrupt || out.pos)
			break;
		if (r->in.pos < r->in.size)
			continue;
		if (r->stored_read == extent->stored_size)
			break;
		r->in.size = MIN(extent->stored_size - r->stored_read, sizeof(r->stored));
		r->in.pos = 0;
		err = input_file_read(r->file, extent->offset + r->stored_read, r->stored,
				      r->in.size);
		if (err)
			return err;
		r->stored_read += r->in.size;
	}
	if (r->corrupt)
		return 0;
	r->decompressed += out.pos;
	return out.pos;
}

static int seek_compressed(struct extent_reader *r, const struct trace_extent *extent)
{
	ssize_t got = 1;

	if (!r->previous || r->previous->offset != extent->offset ||
	    r->previous->stored_size != extent->stored_size || r->decompressed > extent->skip) {
		r->zstd = r->zstd ?: ZSTD_createDCtx();
		if (!r->zstd)
			return fail(ENOMEM, "%s: out of memory", r->file->path);
		ZSTD_DCtx_reset(r->zstd, ZSTD_reset_session_only);
		r->in = (ZSTD_inBuffer){ r->stored, 0, 0 };
		r->stored_read = 0;
		r->decompressed = 0;
		r->corrupt = false;
	}
	r->previous = extent;
	while (got > 0 && r->decompressed < extent->skip)
		got = decompress_piece(r, extent, MIN(extent->skip - r->decompressed, PIECE_SIZE));
	return MIN(got, 0);
}

static ssize_t read_piece(struct extent_reader *r, const struct trace_extent *extent, u64 done)
{
	size_t size = MIN(extent->size - done, PIECE_SIZE);

	if (extent->stored_size)
		return decompress_piece(r, extent, size);
	return input_file_read(r->file, extent->offset + done, r->piece, size) ?: (ssize_t)size;
}

static int read_extent(struct extent_reader *r, const struct trace_extent *extent)
{
	struct chunk chunk = extent->model;
	u64 *missing = &r->totals->lost[LOSS_MISSING_BYTES];
	int err = extent->stored_size ? seek_compressed(r, extent) : 0;
	u64 done = 0;

	if (!chunk.unit)
		deformatter_begin(r->deformatter, &extent->model, extent->units);
	while (!err && done < extent->size) {
		ssize_t size = read_piece(r, extent, done);

		if (size < 0)
			return size;
		if (!size)
			break;
		chunk.data = r->piece;
		chunk.size = size;
		chunk.gap = !done;
		err = chunk.unit ? r->fn(r->context, &chunk) :
				   deformatter_feed(r->deformatter, r->piece, size);
		done += size;
	}
	if (err)
		return err;
	*missing = add_saturating(*missing, extent->size - done);
	return chunk.unit ? 0 : deformatter_end(r->deformatter);
}

int trace_extents_read(const struct input_file *file, const struct trace_extent *extents,
		       size_t nr_extents, chunk_fn fn, void *context, struct totals *totals)
{
	g_autofree struct extent_reader *r = g_new0(struct extent_reader, 1);
	int err = 0;

	r->file = file;
	r->fn = fn;
	r->context = context;
	r->totals = totals;
	r->deformatter = deformatter_new(fn, context, totals);
	for (size_t i = 0; i < nr_extents && !err; i++)
		err = read_extent(r, &extents[i]);
	deformatter_free(r->deformatter);
	ZSTD_freeDCtx(r->zstd);
	return err;
}
