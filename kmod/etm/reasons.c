// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/string.h>

#include "etm/reasons.h"

const char pc_why_busy[] = "busy: CoreSight is in use by perf or through sysfs";
const char pc_why_wrong_layout[] =
	"unsupported: the CoreSight drivers are not those that the module was built for";

int pc_error_of_reason(const char *why)
{
	if (str_has_prefix(why, "busy:") || str_has_prefix(why, "claimed:"))
		return -EBUSY;
	return str_has_prefix(why, "error:") ? -EIO : -ENODEV;
}
