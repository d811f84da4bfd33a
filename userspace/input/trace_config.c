// SPDX-License-Identifier: GPL-2.0
#include "input/trace_config.h"

#include <stddef.h>
#include <stdio.h>

#define CONFIG_SIZE_MAX (1 << 20)
#define DEPTH_MAX 32

#define SOURCE "data_sources.config."
#define EVENT SOURCE "perf_event_config."
#define SCOPE EVENT "callstack_sampling.scope."

struct parser {
	const char *name;
	GScanner *scanner;
	struct trace_config *config;
	GString *path; /* the dotted name of the field being parsed */
	int depth;
};

struct field {
	const char *path;
	/* Stores the current token in @member. Returns false if the token is not @expected. */
	bool (*set)(struct parser *parser, void *member);
	size_t member; /* an offset in struct trace_config */
	const char *expected;
};

G_GNUC_PRINTF(2, 3) static int fail_at_line(const struct parser *parser, const char *format, ...)
{
	g_autofree char *problem = NULL;
	va_list args;

	va_start(args, format);
	problem = g_strdup_vprintf(format, args);
	va_end(args);
	return fail(EINVAL, "%s:%u: %s", parser->name, parser->scanner->line, problem);
}

static void warn_unsupported(const struct parser *parser, const char *value)
{
	pr_warn("%s:%u: %s%s%s is not supported, and has no effect", parser->name,
		parser->scanner->line, parser->path->str, value ? ": " : "", value ?: "");
}

static bool set_number(struct parser *parser, void *member)
{
	*(u64 *)member = parser->scanner->value.v_int64;
	return parser->scanner->token == G_TOKEN_INT && *(u64 *)member <= INT64_MAX;
}

static bool is_word(const struct parser *parser, const char *word)
{
	return parser->scanner->token == G_TOKEN_IDENTIFIER &&
	       !g_ascii_strcasecmp(parser->scanner->value.v_identifier, word);
}

static bool set_bool(struct parser *parser, bool *value)
{
	u64 number = is_word(parser, "true");

	if (!number && !is_word(parser, "false") && (!set_number(parser, &number) || number > 1))
		return false;
	*value = number;
	return true;
}

/* The value is ignored: every recording is written as it runs, which satisfies both values. */
static bool check_write_into_file(struct parser *parser, void *unused)
{
	bool wanted;

	return set_bool(parser, &wanted);
}

static bool set_kernel_frames(struct parser *parser, void *omit)
{
	bool wanted = false, valid = set_bool(parser, &wanted);

	*(bool *)omit = !wanted;
	return valid;
}

static bool set_user_frames(struct parser *parser, void *omit)
{
	*(bool *)omit = is_word(parser, "UNWIND_SKIP");
	if (is_word(parser, "UNWIND_DWARF"))
		warn_unsupported(parser, "UNWIND_DWARF");
	else if (!*(bool *)omit)
		return is_word(parser, "UNWIND_FRAME_POINTER");
	return true;
}

static const char *current_string(const struct parser *parser)
{
	return parser->scanner->token == G_TOKEN_STRING ? parser->scanner->value.v_string : NULL;
}

static bool set_path(struct parser *parser, void *member)
{
	g_free(*(char **)member);
	*(char **)member = g_strdup(current_string(parser));
	return current_string(parser) && current_string(parser)[0];
}

/* "linux.process_stats" is accepted silently, because process names are always recorded. */
static bool set_data_source(struct parser *parser, void *samples)
{
	const char *name = current_string(parser);

	if (name && !g_ascii_strcasecmp(name, "linux.perf"))
		*(bool *)samples = true;
	else if (name && g_ascii_strcasecmp(name, "linux.process_stats"))
		warn_unsupported(parser, name);
	return name;
}

static bool add_name(struct parser *parser, void *member)
{
	struct process_list *list = member;

	if (!current_string(parser))
		return false;
	list->names = list->names ?: g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(list->names, g_strdup(current_string(parser)));
	return true;
}

static bool add_pid(struct parser *parser, void *member)
{
	struct process_list *list = member;
	u64 pid;

	if (!set_number(parser, &pid) || pid > INT32_MAX)
		return false;
	list->pids = list->pids ?: g_array_new(false, false, sizeof(u32));
	g_array_append_vals(list->pids, &(u32){ pid }, 1);
	return true;
}

#define AT(member) offsetof(struct trace_config, member)
#define NUMBER "a whole number"
#define STRING "a name in quotes"
#define BOOL "true or false"

static const struct field fields[] = {
	{ "duration_ms", set_number, AT(duration_ms), NUMBER },
	{ "write_into_file", check_write_into_file, 0, BOOL },
	{ "file_write_period_ms", set_number, AT(file_write_period_ms), NUMBER },
	{ "max_file_size_bytes", set_number, AT(max_file_size_bytes), NUMBER },
	{ "output_path", set_path, AT(output_path), STRING },
	{ SOURCE "name", set_data_source, AT(samples), STRING },
	{ EVENT "timebase.frequency", set_number, AT(frequency), NUMBER },
	{ EVENT "callstack_sampling.kernel_frames", set_kernel_frames,
	  AT(selection.omit_kernel_frames), BOOL },
	{ EVENT "callstack_sampling.user_frames", set_user_frames, AT(selection.omit_user_frames),
	  "UNWIND_FRAME_POINTER or UNWIND_SKIP" },
	{ SCOPE "target_cmdline", add_name, AT(selection.wanted), STRING },
	{ SCOPE "target_pid", add_pid, AT(selection.wanted), "a PID" },
	{ SCOPE "exclude_cmdline", add_name, AT(selection.excluded), STRING },
	{ SCOPE "exclude_pid", add_pid, AT(selection.excluded), "a PID" },
};

static const struct field *find_field(const struct parser *parser)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!g_ascii_strcasecmp(parser->path->str, fields[i].path))
			return &fields[i];
	return NULL;
}

static bool is_prefix_of_field(const struct parser *parser)
{
	size_t len = parser->path->len;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!g_ascii_strncasecmp(fields[i].path, parser->path->str, len) &&
		    fields[i].path[len] == '.')
			return true;
	return false;
}

static bool accept_token(struct parser *parser, int token)
{
	if (g_scanner_peek_next_token(parser->scanner) != (GTokenType)token)
		return false;
	g_scanner_get_next_token(parser->scanner);
	return true;
}

static int parse_scalar(struct parser *parser)
{
	const struct field *field = find_field(parser);
	bool negative = accept_token(parser, '-');
	GTokenType token = g_scanner_get_next_token(parser->scanner);

	if (field && (negative || !field->set(parser, (char *)parser->config + field->member)))
		return fail_at_line(parser, "%s takes %s", parser->path->str, field->expected);
	if (token != G_TOKEN_INT && token != G_TOKEN_FLOAT && token != G_TOKEN_STRING &&
	    token != G_TOKEN_IDENTIFIER)
		return fail_at_line(parser, "%s has no value", parser->path->str);
	if (!field)
		warn_unsupported(parser, NULL);
	return 0;
}

static int parse_fields(struct parser *parser, int end);

static int parse_value(struct parser *parser)
{
	int end = accept_token(parser, '{') ? '}' : accept_token(parser, '<') ? '>' : 0;
	int err;

	if (!end)
		return parse_scalar(parser);
	if (find_field(parser))
		return fail_at_line(parser, "%s takes %s", parser->path->str,
				    find_field(parser)->expected);
	if (++parser->depth > DEPTH_MAX)
		return fail_at_line(parser, "fields are nested more than %d deep", DEPTH_MAX);
	if (g_scanner_peek_next_token(parser->scanner) == (GTokenType)end &&
	    !is_prefix_of_field(parser))
		warn_unsupported(parser, NULL);
	g_string_append_c(parser->path, '.');
	err = parse_fields(parser, end);
	g_string_truncate(parser->path, parser->path->len - 1);
	parser->depth--;
	return err;
}

static int parse_list(struct parser *parser)
{
	int err;

	if (accept_token(parser, ']'))
		return 0;
	do
		err = parse_value(parser);
	while (!err && accept_token(parser, ','));
	return err || accept_token(parser, ']') ? err : fail_at_line(parser, "a list lacks its ]");
}

static int parse_fields(struct parser *parser, int end)
{
	size_t prefix = parser->path->len;
	int err = 0;

	while (!err && !accept_token(parser, end)) {
		if (!accept_token(parser, G_TOKEN_IDENTIFIER))
			return accept_token(parser, G_TOKEN_EOF) ?
				       fail_at_line(parser, "the file ends before a closing %c",
						    end) :
				       fail_at_line(parser, "expected the name of a field");
		g_string_append(parser->path, parser->scanner->value.v_identifier);
		accept_token(parser, ':');
		err = accept_token(parser, '[') ? parse_list(parser) : parse_value(parser);
		g_string_truncate(parser->path, prefix);
		if (!accept_token(parser, ','))
			accept_token(parser, ';');
	}
	return err;
}

int trace_config_parse(const char *name, const char *text, size_t size, struct trace_config *config)
{
	g_autoptr(GScanner) scanner = g_scanner_new(NULL);
	g_autoptr(GString) path = g_string_new(NULL);
	struct parser parser = { name, scanner, config, path, 0 };
	size_t mark = byte_order_mark_size(text);

	/* As in Perfetto, kernel frames are omitted unless the file asks for them. */
	*config = (struct trace_config){ .selection.omit_kernel_frames = true };
	if (size > CONFIG_SIZE_MAX)
		return fail(EFBIG, "%s: a configuration is at most %d bytes", name,
			    CONFIG_SIZE_MAX);
	if (strlen(text) != size || !g_utf8_validate(text, -1, NULL))
		return fail(EINVAL, "%s: not UTF-8 text; a binary TraceConfig cannot be read",
			    name);
	scanner->config->store_int64 = true;
	scanner->config->scan_identifier_1char = true;
	scanner->config->skip_comment_multi = false;
	scanner->config->cset_skip_characters = " \t\r\n\f\v";
	g_scanner_input_text(scanner, text + mark, size - mark);
	return parse_fields(&parser, G_TOKEN_EOF);
}

int trace_config_read(const char *path, struct trace_config *config)
{
	bool piped = !strcmp(path, "-");
	g_autofree char *text = g_malloc0(CONFIG_SIZE_MAX + 2);
	FILE *file = piped ? stdin : fopen(path, "re");
	size_t size = file ? fread(text, 1, CONFIG_SIZE_MAX + 1, file) : 0;
	int err = !file || ferror(file) ? fail_errno("%s", path) : 0;

	*config = (struct trace_config){};
	if (file && !piped)
		fclose(file);
	return err ?: trace_config_parse(piped ? "standard input" : path, text, size, config);
}

void trace_config_clear(struct trace_config *config)
{
	g_clear_pointer(&config->output_path, g_free);
	selection_clear(&config->selection);
}
