// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>

#include "etm/attribute.h"

static struct device_attribute *find(struct coresight_device *csdev, const char *name)
{
	for (const struct attribute_group *const *each = csdev->dev.groups; each && *each; each++) {
		const struct attribute_group *group = *each;

		for (int i = 0; group->attrs[i]; i++) {
			struct attribute *attr = group->attrs[i];

			if (!strcmp(attr->name, name) &&
			    (!group->is_visible || group->is_visible(&csdev->dev.kobj, attr, i)))
				return container_of(attr, struct device_attribute, attr);
		}
	}
	return NULL;
}

int pc_attribute_write(struct coresight_device *csdev, const char *name, u32 value)
{
	struct device_attribute *attr = find(csdev, name);
	char text[sizeof("0x12345678")];
	ssize_t result;

	if (!attr || !attr->store)
		return -ENOENT;
	result = attr->store(&csdev->dev, attr, text, scnprintf(text, sizeof(text), "0x%x", value));
	return result < 0 ? result : 0;
}

u32 pc_attribute_read(struct coresight_device *csdev, const char *name)
{
	/* Guards @page. No other lock of the module is taken inside this one. */
	static DEFINE_MUTEX(page_lock);
	static char page[PAGE_SIZE] __aligned(PAGE_SIZE); /* sysfs_emit() needs a whole page */
	struct device_attribute *attr = find(csdev, name);
	u32 value;

	guard(mutex)(&page_lock);
	if (!attr || attr->show(&csdev->dev, attr, page) <= 0 || kstrtou32(page, 0, &value))
		return 0;
	return value;
}
