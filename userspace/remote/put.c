// SPDX-License-Identifier: GPL-2.0
#include "remote/put.h"

#include "export/output.h"
#include "remote/http.h"

#define DEFAULT_REGION "us-east-1"

static bool has_scheme(const char *url, const char *scheme)
{
	return !g_strcmp0(g_uri_peek_scheme(url), scheme) &&
	       g_str_has_prefix(url + strlen(scheme), "://");
}

static const char *after_scheme(const char *url)
{
	return strstr(url, "://") + strlen("://");
}

static bool has_user(const char *url)
{
	return after_scheme(url)[strcspn(after_scheme(url), "@/")] == '@';
}

const char *put_url_problem(const char *url)
{
	g_autofree char *path = g_filename_from_uri(url, NULL, NULL);

	if (has_scheme(url, "file"))
		return path && *after_scheme(url) == '/' ?
			       NULL :
			       "a file:// URL needs an absolute path, as in file:///mnt/profiles";
	if (!has_scheme(url, "s3") && !has_scheme(url, "https") && !has_scheme(url, "http"))
		return "the URL must start with s3://, https://, http:// or file://";
	if (strchr("/", *after_scheme(url)))
		return "the URL names no host or bucket";
	if (has_user(url) || strpbrk(url, "?#"))
		return "the URL may have no user name, password or query, because other users can read a command line; put a password in ~/.netrc";
	return NULL;
}

static int put_in_directory(const char *url, const char *name, GBytes *contents)
{
	g_autofree char *root = g_filename_from_uri(url, NULL, NULL);
	g_autofree char *path = g_build_filename(root, name, NULL), *dir = g_path_get_dirname(path);

	if (g_mkdir_with_parents(dir, 0777))
		return fail_errno("%s", dir);
	return output_write(path, g_bytes_get_data(contents, NULL), g_bytes_get_size(contents));
}

static const char *variable(const char *name)
{
	const char *value = g_getenv(name);

	return value && *value ? value : NULL;
}

/* A bucket with a dot in its name does not fit the certificate of Amazon's host names. */
static char *bucket_url(const char *bucket, const char *endpoint, const char *region)
{
	if (endpoint)
		return g_build_path("/", endpoint, bucket, NULL);
	if (strchr(bucket, '.'))
		return g_strdup_printf("https://s3.%s.amazonaws.com/%s", region, bucket);
	return g_strdup_printf("https://%s.s3.%s.amazonaws.com", bucket, region);
}

static int put_in_bucket(const char *url, const char *name, GBytes *contents)
{
	const char *region = variable("AWS_REGION")		    ?:
				     variable("AWS_DEFAULT_REGION") ?:
								      DEFAULT_REGION;
	const char *endpoint = variable("AWS_ENDPOINT_URL_S3") ?: variable("AWS_ENDPOINT_URL");
	g_auto(GStrv) parts = g_strsplit(after_scheme(url), "/", 2);
	g_autofree char *prefix = g_uri_escape_string(parts[1] ?: "", "/", false);
	g_autofree char *base = bucket_url(parts[0], endpoint, region);
	g_autofree char *target = g_build_path("/", base, prefix, name, NULL);
	const struct aws_signer signer = { region, variable("AWS_ACCESS_KEY_ID"),
					   variable("AWS_SECRET_ACCESS_KEY"),
					   variable("AWS_SESSION_TOKEN") };

	if (!signer.key_id || !signer.secret)
		return fail(EACCES, "%s: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", url);
	if (!g_str_has_prefix(g_uri_peek_scheme(base) ?: "", "http") || put_url_problem(base))
		return fail(
			EINVAL,
			"AWS_ENDPOINT_URL must be an https:// or http:// URL, with no user name or query");
	return http_put(target, contents, &signer, variable("AWS_CA_BUNDLE"));
}

int put_object(const char *url, const char *name, GBytes *contents)
{
	g_autofree char *target = g_build_path("/", url, name, NULL);

	if (has_scheme(url, "file"))
		return put_in_directory(url, name, contents);
	if (has_scheme(url, "s3"))
		return put_in_bucket(url, name, contents);
	return http_put(target, contents, NULL,
			variable("CURL_CA_BUNDLE") ?: variable("SSL_CERT_FILE"));
}
