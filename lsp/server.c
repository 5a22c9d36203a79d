#include "lsp/server.h"

#include "lsp/channel.h"
#include "lsp/features.h"

/* The error codes of JSON-RPC and of the protocol. */
enum {
    CODE_PARSE_ERROR = -32700,
    CODE_INVALID_REQUEST = -32600,
    CODE_METHOD_NOT_FOUND = -32601,
    CODE_NOT_INITIALIZED = -32002,
};

typedef struct {
    Channel channel;
    json_t *texts; /* of the open documents, by URI */
    json_t *stale; /* the version, by URI, of each whose diagnostics are not sent yet */
    bool initialized;
    bool shut_down;
    bool exited;
} Server;

typedef struct {
    const char *method;
    json_t *(*answer)(const Document *document, uint32_t offset);
} Query;

static json_t *answer_formatting(const Document *document, uint32_t offset)
{
    (void)offset;
    return feature_formatting(document);
}

static const Query queries[] = {
    {"textDocument/completion", feature_completion},
    {"textDocument/hover", feature_hover},
    {"textDocument/definition", feature_definition},
    {"textDocument/formatting", answer_formatting},
};

static bool open_document(const Server *server, Arena *arena, const char *uri, Document *document,
                          Error *error)
{
    const json_t *text = uri ? json_object_get(server->texts, uri) : NULL;
    if (!text)
        return FAIL(error, "the document is not open");
    size_t length = json_string_length(text);
    Bytes bytes = {arena_strndup(arena, json_string_value(text), length), length};
    return document_open(arena, uri, bytes, document, error);
}

/* Takes the list over. */
static void send_diagnostics(Server *server, const char *uri, json_t *version, json_t *list)
{
    channel_write(&server->channel,
                  json_pack("{s:s, s:{s:s, s:O*, s:o}}", "method",
                            "textDocument/publishDiagnostics", "params", "uri", uri, "version",
                            json_is_integer(version) ? version : NULL, "diagnostics", list));
}

static json_t *refusal(const Error *error)
{
    json_t *start = json_pack("{s:i, s:i}", "line", 0, "character", 0);
    return json_pack("[{s:{s:O, s:o}, s:i, s:s, s:o}]", "range", "start", start, "end", start,
                     "severity", 1, "source", "vspec", "message", json_text(error->message));
}

static void check_stale_documents(Server *server)
{
    for (void *at = json_object_iter(server->stale); at;
         at = json_object_iter_next(server->stale, at)) {
        const char *uri = json_object_iter_key(at);
        Arena arena = {0};
        Document document;
        Error error;
        bool opened = open_document(server, &arena, uri, &document, &error);
        send_diagnostics(server, uri, json_object_iter_value(at),
                         opened ? feature_diagnostics(&document) : refusal(&error));
        arena_free(&arena);
    }
    json_object_clear(server->stale);
}

static void take_text(Server *server, const json_t *identifier, json_t *text)
{
    const char *uri = json_get_text(identifier, "uri");
    json_t *version = json_object_get(identifier, "version");
    if (!uri || !json_is_string(text))
        return;
    json_object_set(server->texts, uri, text);
    json_object_set(server->stale, uri, version ? version : json_null());
}

static void take_notification(Server *server, const char *method, const json_t *params)
{
    const json_t *identifier = json_object_get(params, "textDocument");
    const char *uri = json_get_text(identifier, "uri");
    if (text_equal(method, "exit")) {
        server->exited = true;
    } else if (!server->initialized) {
        return;
    } else if (text_equal(method, "textDocument/didOpen")) {
        take_text(server, identifier, json_object_get(identifier, "text"));
    } else if (text_equal(method, "textDocument/didChange")) {
        const json_t *changes = json_object_get(params, "contentChanges");
        const json_t *last = json_array_get(changes, json_array_size(changes) - 1);
        take_text(server, identifier, json_object_get(last, "text"));
    } else if (text_equal(method, "textDocument/didClose") && uri) {
        json_object_del(server->texts, uri);
        json_object_del(server->stale, uri);
        send_diagnostics(server, uri, NULL, json_array());
    }
}

static json_t *success(json_t *result)
{
    return json_pack("{s:o}", "result", result);
}

static json_t *failure(int code, const char *message)
{
    return json_pack("{s:{s:i, s:s}}", "error", "code", code, "message", message);
}

static json_t *capabilities(void)
{
    enum {
        WHOLE_TEXT = 1
    };
    json_t *offered = json_pack("{s:{s:b, s:i}, s:{s:[s]}, s:b, s:b, s:b}", "textDocumentSync",
                                "openClose", true, "change", WHOLE_TEXT, "completionProvider",
                                "triggerCharacters", "{", "hoverProvider", true,
                                "definitionProvider", true, "documentFormattingProvider", true);
    return json_pack("{s:o, s:{s:s, s:s}}", "capabilities", offered, "serverInfo", "name", "vspec",
                     "version", VSPEC_VERSION);
}

static json_t *run_query(const Server *server, const Query *query, const json_t *params)
{
    const char *uri = json_get_text(json_object_get(params, "textDocument"), "uri");
    Arena arena = {0};
    Document document;
    Error error;
    json_t *result = json_null();
    if (open_document(server, &arena, uri, &document, &error))
        result = query->answer(&document,
                               document_offset(&document, json_object_get(params, "position")));
    arena_free(&arena);
    return result;
}

static json_t *answer_request(Server *server, const char *method, const json_t *params)
{
    if (text_equal(method, "initialize")) {
        server->initialized = true;
        return success(capabilities());
    }
    if (!server->initialized)
        return failure(CODE_NOT_INITIALIZED, "initialize must come first");
    if (server->shut_down)
        return failure(CODE_INVALID_REQUEST, "the server is shut down");
    if (text_equal(method, "shutdown")) {
        server->shut_down = true;
        return success(json_null());
    }
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        if (text_equal(method, queries[i].method))
            return success(run_query(server, &queries[i], params));
    return failure(CODE_METHOD_NOT_FOUND, "unknown method");
}

static void take_message(Server *server, const json_t *message)
{
    const char *method = json_get_text(message, "method");
    const json_t *params = json_object_get(message, "params");
    json_t *id = json_object_get(message, "id");
    json_t *response = NULL;
    if (!message)
        response = failure(CODE_PARSE_ERROR, "the message is not JSON");
    else if (!method)
        response = failure(CODE_INVALID_REQUEST, "the message names no method");
    else if (id)
        response = answer_request(server, method, params);
    else
        take_notification(server, method, params);
    if (response) {
        json_object_set(response, "id", id ? id : json_null());
        channel_write(&server->channel, response);
    }
}

bool server_run(int input, FILE *output, Error *error)
{
    Server server = {
        .channel = {input, output, {0}}, .texts = json_object(), .stale = json_object()};
    ChannelStatus status = CHANNEL_MESSAGE;
    while (!server.exited && status == CHANNEL_MESSAGE) {
        /* While keystrokes keep coming, only the last text is worth compiling. */
        if (!channel_has_input(&server.channel))
            check_stale_documents(&server);
        json_t *message = NULL;
        status = channel_read(&server.channel, &message, error);
        if (status == CHANNEL_MESSAGE)
            take_message(&server, message);
        json_decref(message);
    }
    json_decref(server.texts);
    json_decref(server.stale);
    buffer_free(&server.channel.unread);
    return status != CHANNEL_BROKEN &&
           (server.shut_down || FAIL(error, "the editor left without a shutdown request"));
}
