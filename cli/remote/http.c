#include "cli/remote/http.h"

#include <curl/curl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/clock.h"
#include "common/memory.h"
#include "config.h"

enum { CONNECT_S = 15, DEFAULT_SILENCE_S = 300, MAX_BODY_BYTES = 256 << 20 };

static CURL *handle; /* kept, and with it the connection */

#define SET(option, value) curl_easy_setopt(handle, CURLOPT_##option, value)

typedef struct {
    const http_request *request;
    http_reply *reply;
    curl_off_t moved_bytes;
    int64_t deadline_ns; /* for more to move */
} transfer;

/* libcurl's own test, an average of a byte a second, is more than a stream's heartbeats reach. */
static int on_tick(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                   curl_off_t sent)
{
    (void)to_get, (void)to_send;
    transfer *self = context;
    if (got + sent != self->moved_bytes || !self->deadline_ns)
        self->deadline_ns = clock_after_s((double)(self->request->silence_s ?: DEFAULT_SILENCE_S));
    self->moved_bytes = got + sent;
    return clock_now_ns() > self->deadline_ns;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
    (void)one;
    const transfer *self = context;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &self->reply->status);
    if (self->request->receive && self->reply->status / 100 == 2)
        return self->request->receive(self->request->context, bytes, size) ? size : 0;
    buffer_append(&self->reply->body, bytes, size);
    return self->reply->body.size <= MAX_BODY_BYTES ? size : 0;
}

static void add_part(curl_mime *form, const char *name, const char *file_name, const char *bytes,
                     size_t size)
{
    curl_mimepart *part = memory_require(curl_mime_addpart(form));
    curl_mime_name(part, name);
    curl_mime_filename(part, file_name);
    curl_mime_data(part, bytes, size);
}

static curl_mime *make_form(const http_request *request)
{
    curl_mime *form = memory_require(curl_mime_init(handle));
    for (size_t i = 0; i + 1 < request->fields->count; i += 2)
        add_part(form, request->fields->items[i], NULL, request->fields->items[i + 1],
                 CURL_ZERO_TERMINATED);
    for (size_t i = 0; i < request->files->count; i++) {
        const source_file *file = &request->files->files[i];
        add_part(form, "file", file->name, file->bytes, file->size);
    }
    return form;
}

static struct curl_slist *make_headers(http_peer peer, const http_request *request)
{
    CLEANUP(text_list_free) text_list lines = {0};
    if (peer.token)
        text_list_add(&lines, "Authorization: Bearer %s", peer.token);
    if (request->header)
        text_list_add(&lines, "%s", request->header);
    if (!request->files)
        text_list_add(&lines, "Content-Type:%s",
                      request->json     ? "application/json"
                      : request->upload ? request->upload_type
                                        : "");
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < lines.count; i++)
        headers = memory_require(curl_slist_append(headers, lines.items[i]));
    return headers;
}

static void set_body(const http_request *request, curl_mime *form)
{
    struct stat status;
    if (form) {
        SET(MIMEPOST, form);
    } else if (request->upload && fstat(fileno(request->upload), &status) == 0) {
        SET(UPLOAD, 1L);
        SET(READDATA, request->upload);
        SET(INFILESIZE_LARGE, (curl_off_t)status.st_size);
    } else if (!text_among(request->method, "GET DELETE")) {
        SET(POSTFIELDS, request->json ? request->json : "");
    }
    SET(CUSTOMREQUEST, request->method);
}

static void set_connection(http_peer peer)
{
    SET(URL, peer.url);
    SET(USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    SET(CONNECTTIMEOUT, (long)CONNECT_S);
    SET(TCP_KEEPALIVE, 1L);
    if (peer.ca_file)
        SET(CAINFO, peer.ca_file);
}

bool http_send(http_peer peer, const http_request *request, http_reply *reply, errmsg *error)
{
    *reply = (http_reply){0};
    handle = handle ?: memory_require(curl_easy_init());
    char why[CURL_ERROR_SIZE] = "";
    transfer state = {.request = request, .reply = reply};
    struct curl_slist *headers = make_headers(peer, request);
    curl_mime *form = request->files ? make_form(request) : NULL;
    set_connection(peer);
    set_body(request, form);
    SET(HTTPHEADER, headers);
    SET(WRITEFUNCTION, on_body);
    SET(WRITEDATA, &state);
    SET(XFERINFOFUNCTION, on_tick);
    SET(XFERINFODATA, &state);
    SET(NOPROGRESS, 0L);
    SET(ERRORBUFFER, why);
    CURLcode how = curl_easy_perform(handle);

    long sent_bytes = 0;
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &sent_bytes);
    curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after_s);
    reply->sent = sent_bytes > 0;
    reply->retry_after_s = (long)retry_after_s;
    curl_easy_reset(handle);
    curl_mime_free(form);
    curl_slist_free_all(headers);
    if (how == CURLE_ABORTED_BY_CALLBACK)
        return FAIL(error, "it has gone silent");
    if (how == CURLE_PEER_FAILED_VERIFICATION)
        return FAIL(error,
                    "%s; for a certificate of the organiser's own, give 'kjudge login' "
                    "--ca-file or set KJUDGE_CA_FILE",
                    why);
    return how == CURLE_OK || FAIL(error, "%s", *why ? why : curl_easy_strerror(how));
}

void http_disconnect(void)
{
    curl_easy_cleanup(TAKE(handle));
}

void http_escape(buffer *url, const char *text)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.~";
    /* libcurl would resolve these two as steps of the path. */
    bool is_step = text_equal(text, ".") || text_equal(text, "..");
    for (; *text; text++)
        buffer_printf(url, !is_step && strchr(plain, *text) ? "%c" : "%%%02X",
                      (unsigned char)*text);
}
