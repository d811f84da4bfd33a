// SPDX-License-Identifier: GPL-2.0
/*
 * Every regex that this parser accepts has the same meaning as it has for glibc's
 * regcomp(REG_EXTENDED) in the C locale. Android's filters are written in ECMAScript syntax,
 * so the parser also rejects the ECMAScript forms, such as \d, that glibc would accept with a
 * meaning that their author did not intend.
 */
#include <ctype.h>

#include "regex/syntax.h"

struct parser {
	const char *regex;
	const char *at;
	int groups; /* the number of groups that are open */
	GPtrArray *terms;
};

G_GNUC_PRINTF(3, 4)
static void print_syntax_error(const struct parser *parser, const char *where, const char *format,
			       ...)
{
	g_autofree char *cause = NULL;
	va_list args;

	va_start(args, format);
	cause = g_strdup_vprintf(format, args);
	va_end(args);
	pr_err("bad regex at byte %td, '%.16s': %s", where - parser->regex + 1, where, cause);
}

#define syntax_error(err, parser, where, ...) \
	(print_syntax_error(parser, where, __VA_ARGS__), -(err))

static bool consume(struct parser *parser, char c)
{
	if (*parser->at != c)
		return false;
	parser->at++;
	return true;
}

static struct term *new_term(struct parser *parser, enum term_kind kind)
{
	struct term *term = g_new0(struct term, 1);

	term->kind = kind;
	g_ptr_array_add(parser->terms, term);
	return term;
}

static void add_child(struct term *parent, struct term *child)
{
	child->previous = parent->last_child;
	parent->last_child = child;
}

static void add_range(struct byte_set *set, u8 first, u8 last)
{
	for (int byte = first; byte <= last; byte++)
		set->words[byte / 64] |= BIT(byte % 64);
}

/* Character classes contain only ASCII characters, whatever the locale. */
static void add_class(struct byte_set *set, int (*is_member)(int))
{
	for (int byte = 0; byte < 128; byte++) {
		if (is_member(byte))
			add_range(set, byte, byte);
	}
}

static void invert(struct byte_set *set)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->words); i++)
		set->words[i] = ~set->words[i];
}

static int parse_class(struct parser *parser, struct byte_set *set)
{
	static const struct {
		const char *name;
		int (*is_member)(int);
	} classes[] = {
		{ "[:alnum:]", isalnum }, { "[:alpha:]", isalpha }, { "[:blank:]", isblank },
		{ "[:cntrl:]", iscntrl }, { "[:digit:]", isdigit }, { "[:graph:]", isgraph },
		{ "[:lower:]", islower }, { "[:print:]", isprint }, { "[:punct:]", ispunct },
		{ "[:space:]", isspace }, { "[:upper:]", isupper }, { "[:xdigit:]", isxdigit },
	};

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		if (g_str_has_prefix(parser->at, classes[i].name)) {
			parser->at += strlen(classes[i].name);
			add_class(set, classes[i].is_member);
			return 0;
		}
	}
	return syntax_error(EINVAL, parser, parser->at, "unknown character class");
}

/* Returns the byte that "x", "[.x.]" or "[=x=]" stands for between brackets. */
static int parse_member(struct parser *parser)
{
	const char *at = parser->at;

	if (at[0] == '[' && (at[1] == '.' || at[1] == '=')) {
		if (!at[2] || at[3] != at[1] || at[4] != ']')
			return syntax_error(EINVAL, parser, at, "expected one byte and then %c]",
					    at[1]);
		parser->at += 5;
		return (u8)at[2];
	}
	if (at[0] == '\\' && (g_ascii_isalnum(at[1]) || at[1] == '-' || at[1] == ']'))
		return syntax_error(
			EINVAL, parser, at,
			"a backslash escapes nothing between brackets: use a class such as "
			"[:digit:], put ] first and - last, and write \\\\ for a backslash");
	parser->at += g_str_has_prefix(at, "\\\\") ? 2 : 1;
	return (u8)at[0];
}

static bool at_class(const struct parser *parser)
{
	return g_str_has_prefix(parser->at, "[:") || g_str_has_prefix(parser->at, "[=");
}

static bool at_range_dash(const struct parser *parser)
{
	return parser->at[0] == '-' && parser->at[1] && parser->at[1] != ']';
}

static int parse_range(struct parser *parser, struct byte_set *set)
{
	const char *start = parser->at;
	bool is_class = at_class(parser);
	int first, last;

	first = last = parse_member(parser);
	if (first < 0)
		return first;
	if (!is_class && at_range_dash(parser)) {
		parser->at++;
		if (at_class(parser))
			return syntax_error(EINVAL, parser, start, "a class cannot end a range");
		last = parse_member(parser);
		if (last < 0)
			return last;
		if (last < first)
			return syntax_error(EINVAL, parser, start, "the range runs backwards");
	}
	add_range(set, first, last);
	return 0;
}

static int parse_brackets(struct parser *parser, struct byte_set *set)
{
	const char *start = parser->at - 1;
	bool negated = consume(parser, '^');
	const char *first = parser->at;
	int err;

	do {
		if (!*parser->at)
			return syntax_error(EINVAL, parser, start, "[ is never closed");
		if (g_str_has_prefix(parser->at, "[:"))
			err = parse_class(parser, set);
		else
			err = parse_range(parser, set);
		if (err)
			return err;
		if (at_range_dash(parser))
			return syntax_error(EINVAL, parser, parser->at,
					    "a range cannot start here: put a literal - last");
	} while (!consume(parser, ']'));

	if (parser->at - first > 3 && first[0] == ':' && parser->at[-2] == ':')
		return syntax_error(EINVAL, parser, start,
				    "a class needs two brackets, as in [[:digit:]]");
	if (negated)
		invert(set);
	return 0;
}

/* Returns why a backslash may not precede @c, or NULL if the backslash makes @c a literal. */
static const char *escape_problem(char c)
{
	if (!c)
		return "a backslash ends the regex";
	if (c >= '1' && c <= '9')
		return "back-references are not supported";
	if (strchr("bB<>", c))
		return "word boundaries are not supported";
	if (strchr("`'", c))
		return "buffer anchors are not supported: write ^ or $";
	if (strchr("dD", c))
		return "\\d and \\D are not POSIX: write [0-9] or [^0-9]";
	return g_ascii_isalnum(c) ? "this escape is not POSIX" : NULL;
}

static int parse_escape(struct parser *parser, struct byte_set *set)
{
	char c = *parser->at;

	if (c == 'w' || c == 'W') {
		add_class(set, isalnum);
		add_range(set, '_', '_');
	} else if (c == 's' || c == 'S') {
		add_class(set, isspace);
	} else if (escape_problem(c)) {
		return syntax_error(EINVAL, parser, parser->at - 1, "%s", escape_problem(c));
	} else {
		add_range(set, c, c);
	}
	if (c == 'W' || c == 'S')
		invert(set);
	parser->at++;
	return 0;
}

static int parse_byte(struct parser *parser, struct byte_set *set)
{
	char c = *parser->at++;

	if (c == '[')
		return parse_brackets(parser, set);
	if (c == '\\')
		return parse_escape(parser, set);
	if (c == '.')
		invert(set);
	else
		add_range(set, c, c);
	return 0;
}

/*
 * Parses a repeat count, or returns @absent if there is no digit. The count saturates just
 * above the limit, so that it cannot overflow.
 */
static int parse_count(struct parser *parser, int absent)
{
	int count = 0;

	if (!g_ascii_isdigit(*parser->at))
		return absent;
	for (; g_ascii_isdigit(*parser->at); parser->at++)
		count = MIN(count * 10 + (*parser->at - '0'), REGEX_REPEAT_MAX + 1);
	return count;
}

static int parse_bounds(struct parser *parser, struct term *repeat)
{
	const char *start = parser->at++;

	if (*start != '{') {
		repeat->min = *start == '+';
		repeat->max = *start == '?' ? 1 : REPEAT_UNBOUNDED;
		return 0;
	}
	repeat->min = parse_count(parser, 0);
	repeat->max = consume(parser, ',') ? parse_count(parser, REPEAT_UNBOUNDED) : repeat->min;
	if (parser->at == start + 1 || !consume(parser, '}'))
		return syntax_error(EINVAL, parser, start,
				    "expected {N}, {N,} or {N,M}; write \\{ for a literal brace");
	if (MAX(repeat->min, repeat->max) > REGEX_REPEAT_MAX)
		return syntax_error(E2BIG, parser, start, "more than %d repetitions",
				    REGEX_REPEAT_MAX);
	if (repeat->max != REPEAT_UNBOUNDED && repeat->max < repeat->min)
		return syntax_error(EINVAL, parser, start, "the interval runs backwards");
	return 0;
}

static bool at_repeat(const struct parser *parser)
{
	return *parser->at && strchr("*+?{", *parser->at);
}

static int check_nesting(const struct parser *parser, int depth)
{
	if (depth < REGEX_NESTING_MAX)
		return 0;
	return syntax_error(E2BIG, parser, parser->at, "nested more than %d deep",
			    REGEX_NESTING_MAX);
}

/* Wraps *@term in each of the repetitions that follow it. */
static int parse_repeats(struct parser *parser, struct term **term)
{
	for (int depth = 0; at_repeat(parser); depth++) {
		struct term *repeat = new_term(parser, TERM_REPEAT);
		const char *start = parser->at;
		int err = check_nesting(parser, depth) ?: parse_bounds(parser, repeat);

		if (err)
			return err;
		/*
		 * POSIX reads the lazy "a+?" as "(a+)?". The two match the same paths only if
		 * the minimum count is 0.
		 */
		if (repeat->min && *parser->at == '?')
			return syntax_error(EINVAL, parser, start,
					    "lazy repetition is not POSIX: leave out the ?");
		add_child(repeat, *term);
		*term = repeat;
	}
	return 0;
}

static int parse_choice(struct parser *parser, struct term *choice);

static int parse_group(struct parser *parser, struct term *choice)
{
	const char *start = parser->at;
	int err = check_nesting(parser, parser->groups);

	if (err)
		return err;
	parser->at++;
	if (*parser->at == '?')
		return syntax_error(EINVAL, parser, start,
				    "(?:, look-around and flags are not POSIX: use a plain group");
	parser->groups++;
	err = parse_choice(parser, choice);
	parser->groups--;
	if (!err && !consume(parser, ')'))
		return syntax_error(EINVAL, parser, start, "( is never closed");
	return err;
}

static int parse_piece(struct parser *parser, struct term **term)
{
	int err;

	if (at_repeat(parser))
		return syntax_error(EINVAL, parser, parser->at, "%c has nothing to repeat",
				    *parser->at);
	if (*parser->at == '^' || *parser->at == '$') {
		*term = new_term(parser, *parser->at++ == '^' ? TERM_BEGIN : TERM_END);
		return 0;
	}
	if (*parser->at == '(') {
		*term = new_term(parser, TERM_CHOICE);
		err = parse_group(parser, *term);
	} else {
		*term = new_term(parser, TERM_BYTE);
		err = parse_byte(parser, &(*term)->bytes);
	}
	return err ?: parse_repeats(parser, term);
}

/* In POSIX, a ")" with no open group is an ordinary character. */
static bool at_sequence_end(const struct parser *parser)
{
	return !*parser->at || *parser->at == '|' || (*parser->at == ')' && parser->groups);
}

static int parse_choice(struct parser *parser, struct term *choice)
{
	do {
		struct term *sequence = new_term(parser, TERM_SEQUENCE);

		add_child(choice, sequence);
		while (!at_sequence_end(parser)) {
			struct term *piece;
			int err = parse_piece(parser, &piece);

			if (err)
				return err;
			add_child(sequence, piece);
		}
	} while (consume(parser, '|'));
	return 0;
}

int syntax_parse(struct syntax *syntax, const char *regex)
{
	struct parser parser = { .regex = regex, .at = regex };
	const char *line_break = strpbrk(regex, "\r\n");

	syntax->terms = parser.terms = g_ptr_array_new_with_free_func(g_free);
	syntax->root = new_term(&parser, TERM_CHOICE);
	if (strlen(regex) > REGEX_LENGTH_MAX)
		return fail(E2BIG, "the regex is too long: %zu bytes, and the limit is %d",
			    strlen(regex), REGEX_LENGTH_MAX);
	/*
	 * A line break is ambiguous: grep takes it to separate patterns, but regcomp() as a
	 * literal.
	 */
	if (line_break)
		return syntax_error(EINVAL, &parser, line_break,
				    "a line break is not allowed: join patterns with |");
	return parse_choice(&parser, syntax->root);
}

void syntax_release(struct syntax *syntax)
{
	g_ptr_array_unref(syntax->terms);
}
