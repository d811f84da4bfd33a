// SPDX-License-Identifier: GPL-2.0
/* A kernel module for the board's tests, which makes a known number of calls on request. */
#include <linux/jump_label.h>
#include <linux/module.h>

static DEFINE_STATIC_KEY_FALSE(key);
static unsigned int nr_on, nr_off;

static noinline void marker_on(void)
{
	WRITE_ONCE(nr_on, nr_on + 1);
}

static noinline void marker_off(void)
{
	WRITE_ONCE(nr_off, nr_off + 1);
}

static int set_calls(const char *text, const struct kernel_param *parameter)
{
	unsigned int count;
	int err = kstrtouint(text, 10, &count);

	while (!err && count--) {
		if (static_branch_unlikely(&key))
			marker_on();
		else
			marker_off();
	}
	return err;
}

static int set_key(const char *text, const struct kernel_param *parameter)
{
	bool on;
	int err = kstrtobool(text, &on);

	if (!err && on)
		static_branch_enable(&key);
	else if (!err)
		static_branch_disable(&key);
	return err;
}

module_param_call(calls, set_calls, NULL, NULL, 0200);
MODULE_PARM_DESC(calls, "Call marker_on() or marker_off() this many times, as the key says");
module_param_call(key, set_key, NULL, NULL, 0200);
MODULE_PARM_DESC(key, "Turn the static key on or off");

MODULE_DESCRIPTION("Makes known calls in the kernel");
MODULE_LICENSE("GPL");
