/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the TEXTS and TEXT_CHANGES entries of a window into the mappings of the kernel. */
#ifndef INPUT_WINDOW_TEXTS_H
#define INPUT_WINDOW_TEXTS_H

#include "input/capture.h"

struct window_texts;

struct window_texts *window_texts_new(void);
void window_texts_free(struct window_texts *texts);
/* These two return false if the entry contradicts the earlier ones. */
bool window_texts_add(struct window_texts *texts, const struct text_entry *entry);
bool window_texts_change(struct window_texts *texts, const struct text_change_entry *change);
/* Adds the mappings to @capture, which must be of a window. */
void window_texts_map(const struct window_texts *texts, struct capture *capture);

#endif /* INPUT_WINDOW_TEXTS_H */
