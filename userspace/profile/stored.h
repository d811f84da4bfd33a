/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Definitions that the reader and the writer of branch lists share. The protobuf messages are
 * in branch_list.proto.
 */
#ifndef PROFILE_STORED_H
#define PROFILE_STORED_H

#include "profile/branch_list.pb-c.h"
#include "util/util.h"

#define BRANCH_LIST_MAGIC "simpleperf:EtmBranchList"
/* The version of the fields that we add to simpleperf's format. */
#define BRANCH_LIST_VERSION 1
#define FRAMED_VERSION 1
/* The largest decompressed message that is accepted. Android's are under a fifth of this. */
#define BRANCH_LIST_MAX (512 << 20)

/*
 * The header of simpleperf's newer, framed format. Protobuf messages follow the header, each
 * preceded by its 32-bit length.
 */
struct framed_header {
	char magic[sizeof(BRANCH_LIST_MAGIC) - 1];
	u32 version;
	u8 compressed;
} __attribute__((packed));

#endif /* PROFILE_STORED_H */
