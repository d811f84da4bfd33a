/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Changes the module's filter, and keeps a copy of its regex in the data directory so that the
 * filter can be restored when the module is next loaded. Each @data_dir is as for store_open().
 */
#ifndef SERVICE_BINARY_FILTER_H
#define SERVICE_BINARY_FILTER_H

/* Checks, attaches and saves @regex, without a byte order mark or line endings around it. */
int binary_filter_set(const char *data_dir, const char *regex);
/* Detaches the filter, and removes the saved regex. */
int binary_filter_clear(const char *data_dir);
/* Attaches the saved regex. If none is saved, succeeds without needing the module. */
int binary_filter_restore(const char *data_dir);

/* Gives the attached regex and the saved regex, for the caller to free. Either may be NULL. */
int binary_filter_get(const char *data_dir, char **attached, char **saved);

#endif /* SERVICE_BINARY_FILTER_H */
