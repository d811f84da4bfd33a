// SPDX-License-Identifier: GPL-2.0
/*
 * libcurl is loaded on demand. Linking it would load some thirty libraries into every command, on
 * machines that never upload.
 */
#include "remote/http.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <stdio.h>

#define LIBRARY "libcurl.so.4"
#define CONNECT_SECONDS 30L
/* A transfer fails if nothing moves for this long. */
#define STALL_SECONDS 60L
#define REPLY_KEPT 1024

static struct {
	typeof(curl_easy_init) *init;
	CURLcode (*set)(CURL *handle, CURLoption option, ...);
	typeof(curl_easy_perform) *perform;
	CURLcode (*get)(CURL *handle, CURLINFO info, ...);
	typeof(curl_easy_cleanup) *cleanup;
	typeof(curl_easy_strerror) *strerror;
} curl;

static int load_library(void)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);

	if (!library)
		return fail(ENOENT, "uploading needs libcurl: %s", dlerror());
	curl.init = dlsym(library, "curl_easy_init");
	curl.set = dlsym(library, "curl_easy_setopt");
	curl.perform = dlsym(library, "curl_easy_perform");
	curl.get = dlsym(library, "curl_easy_getinfo");
	curl.cleanup = dlsym(library, "curl_easy_cleanup");
	curl.strerror = dlsym(library, "curl_easy_strerror");
	return 0;
}

static size_t keep_reply(char *data, size_t size, size_t count, void *context)
{
	GString *reply = context;

	g_string_append_len(reply, data, (gssize)MIN(count, REPLY_KEPT - reply->len));
	return count;
}

/* Only S3's code for the error is shown. The rest of a reply may quote the request's credentials. */
static int check_status(const char *url, long status, const char *reply)
{
	bool may_pass = status >= 500 || status == 408 || status == 429;
	const char *tag = strstr(reply, "<Code>");
	const char *code = tag ? tag + strlen("<Code>") : "";

	if (status >= 200 && status < 300)
		return 0;
	return fail(may_pass ? EAGAIN : EACCES, "%s: the server answered %ld%s%.*s", url, status,
		    tag ? ", " : "", (int)strspn(code, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS),
		    code);
}

static int perform(CURL *handle, const char *url)
{
	g_autoptr(GString) reply = g_string_new(NULL);
	char problem[CURL_ERROR_SIZE] = "";
	CURLcode code;
	long status;

	curl.set(handle, CURLOPT_ERRORBUFFER, problem);
	curl.set(handle, CURLOPT_WRITEFUNCTION, keep_reply);
	curl.set(handle, CURLOPT_WRITEDATA, reply);
	code = curl.perform(handle) ?: curl.get(handle, CURLINFO_RESPONSE_CODE, &status);
	curl.set(handle, CURLOPT_ERRORBUFFER, NULL);
	if (code)
		return fail(code == CURLE_PEER_FAILED_VERIFICATION ? EACCES : EAGAIN, "%s: %s", url,
			    *problem ? problem : curl.strerror(code));
	return check_status(url, status, reply->str);
}

static int sign(CURL *handle, const struct aws_signer *signer)
{
	g_autofree char *scope = g_strdup_printf("aws:amz:%s:s3", signer->region);

	curl.set(handle, CURLOPT_USERNAME, signer->key_id);
	curl.set(handle, CURLOPT_PASSWORD, signer->secret);
	if (curl.set(handle, CURLOPT_AWS_SIGV4, scope))
		return fail(ENOTSUP, "uploading to S3 needs libcurl 7.75 or later");
	return 0;
}

static int send_request(CURL *handle, const char *url, GBytes *contents,
			const struct aws_signer *signer)
{
	g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents);
	g_autofree char *hash_line = g_strconcat("x-amz-content-sha256: ", hash, NULL);
	g_autofree char *token_line =
		signer && signer->token ?
			g_strconcat("x-amz-security-token: ", signer->token, NULL) :
			NULL;
	struct curl_slist token = { token_line, NULL };
	struct curl_slist amazon = { hash_line, token_line ? &token : NULL };
	struct curl_slist headers = { "Content-Type: application/zip", signer ? &amazon : NULL };

	curl.set(handle, CURLOPT_URL, url);
	curl.set(handle, CURLOPT_USERAGENT, "profcollectctl/" VERSION);
	curl.set(handle, CURLOPT_HTTPHEADER, &headers);
	/* Unlike an upload from a callback, this body can be sent again on a new connection. */
	curl.set(handle, CURLOPT_CUSTOMREQUEST, "PUT");
	curl.set(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)g_bytes_get_size(contents));
	curl.set(handle, CURLOPT_POSTFIELDS, g_bytes_get_data(contents, NULL));
	curl.set(handle, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl.set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl.set(handle, CURLOPT_LOW_SPEED_TIME, STALL_SECONDS);
	curl.set(handle, CURLOPT_NETRC, (long)(signer ? CURL_NETRC_IGNORED : CURL_NETRC_OPTIONAL));
	return (signer ? sign(handle, signer) : 0) ?: perform(handle, url);
}

int http_put(const char *url, GBytes *contents, const struct aws_signer *signer,
	     const char *ca_file)
{
	int err = load_library();
	CURL *handle = err ? NULL : curl.init();

	if (!handle)
		return err ?: fail(ENOMEM, "cannot start libcurl");
	if (ca_file)
		curl.set(handle, CURLOPT_CAINFO, ca_file);
	err = send_request(handle, url, contents, signer);
	curl.cleanup(handle);
	return err;
}
