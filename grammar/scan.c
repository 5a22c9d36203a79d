#include "grammar/scan.h"

#include <string.h>

static const char *matched_text(const Scan *scan)
{
    return scan->tokens->source->text + scan->match.start;
}

static Span match_start(const Scan *scan, uint32_t length)
{
    return (Span){scan->match.start, scan->match.start + length};
}

void scan_token(Scan *scan, TokenKind kind)
{
    VEC_PUSH(scan->arena, &scan->tokens->list, (Token){kind, scan->match, scan->new_line});
    scan->new_line = false;
}

void scan_comment(Scan *scan)
{
    VEC_PUSH(scan->arena, &scan->tokens->comments, scan->match);
}

void scan_foreign_comment(Scan *scan)
{
    diagnostic_help(diagnostics_error(scan->diagnostics, match_start(scan, 2),
                                      "`%.2s` does not start a comment", matched_text(scan)),
                    "a comment starts with `#`, and runs to the end of the line");
}

void scan_report_conflict(Diagnostics *diagnostics, Span marker)
{
    diagnostic_help(diagnostics_error(diagnostics, marker, "a merge conflict is not resolved"),
                    "keep one side, and remove the `<<<<<<<`, `=======` and `>>>>>>>` lines");
}

void scan_odd_space(Scan *scan)
{
    const unsigned char *bytes = (const unsigned char *)matched_text(scan);
    unsigned code = bytes[0] < 0xE0
                        ? bytes[1]
                        : (bytes[0] & 0xFu) << 12 | (bytes[1] & 0x3Fu) << 6 | (bytes[2] & 0x3Fu);
    bool invisible = code == 0xFEFF || code == 0x2060 || (code >= 0x200B && code <= 0x200F);
    const char *name = code == 0xA0 || code == 0x202F ? "a no-break space"
                       : invisible                    ? "an invisible character"
                                                      : "a typographic space";
    diagnostic_help(diagnostics_error(scan->diagnostics, scan->match,
                                      "%s (U+%04X) stands outside a string", name, code),
                    "%s; it often comes with text pasted from a web page",
                    invisible ? "delete it" : "type an ordinary space");
}

static void report_curly_quote(Scan *scan, Span quote)
{
    const char *text = scan->tokens->source->text + quote.start;
    bool single = text[2] == '\x98' || text[2] == '\x99';
    diagnostic_help(diagnostics_error(scan->diagnostics, quote,
                                      "the curly quote `%.3s` cannot start or end a string", text),
                    "use a straight `%s` at both ends", single ? "'" : "\"");
}

void scan_curly_string(Scan *scan)
{
    report_curly_quote(scan, match_start(scan, 3));
    scan_token(scan, TOKEN_REPORTED);
}

void scan_open_long_string(Scan *scan)
{
    diagnostic_help(
        diagnostics_error(scan->diagnostics, match_start(scan, 3), "this string is never closed"),
        "end it with `%.3s`", matched_text(scan));
    scan_token(scan, TOKEN_REPORTED);
}

void scan_wrapped_string(Scan *scan)
{
    const char *quotes = *matched_text(scan) == '"' ? "\"\"\"" : "'''";
    diagnostic_help(
        diagnostics_error(scan->diagnostics, scan->match, "this string is not closed on its line"),
        "text of several lines goes between `%s`", quotes);
    scan_token(scan, TOKEN_REPORTED);
}

/* The length of the text without the ` {` or ` }` of blocks at its end. */
static uint32_t without_braces(const char *text, uint32_t length)
{
    while (length > 1) {
        char last = text[length - 1];
        if (last != ' ' && !((last == '{' || last == '}') && text[length - 2] == ' '))
            break;
        length--;
    }
    return length;
}

int scan_open_string(Scan *scan)
{
    const char *text = matched_text(scan);
    uint32_t length = without_braces(text, scan->match.end - scan->match.start);
    scan->match = match_start(scan, length);
    scan_token(scan, TOKEN_REPORTED);

    const char *closer = text[0] == '"' ? "\xE2\x80\x9D" : "\xE2\x80\x99";
    for (uint32_t at = scan->match.start; at + 3 <= scan->match.end; at++) {
        if (memcmp(scan->tokens->source->text + at, closer, 3) == 0) {
            report_curly_quote(scan, (Span){at, at + 3});
            return (int)length;
        }
    }
    diagnostic_help(
        diagnostics_error(scan->diagnostics, scan->match, "this string is not closed on its line"),
        "end it with `%c`; text of several lines goes between `%c%c%c`", text[0], text[0], text[0],
        text[0]);
    return (int)length;
}

/* The length of the well-formed character at the offset, or 0. */
static uint32_t character_width(const Source *source, uint32_t at)
{
    for (uint32_t width = 1; width <= 4 && at + width <= source->length; width++)
        if (text_is_utf8(source->text + at, width))
            return width;
    return 0;
}

static bool check_characters(Diagnostics *diagnostics)
{
    const Source *source = diagnostics->source;
    for (uint32_t at = 0, width; at < source->length; at += width) {
        unsigned char byte = (unsigned char)source->text[at];
        Span span = {at, at + 1};
        width = byte < 0x80 ? 1 : character_width(source, at);
        if (!width || !byte) {
            diagnostic_help(diagnostics_error(diagnostics, span,
                                              "the file is not UTF-8 text (byte 0x%02X)", byte),
                            "save it as UTF-8");
            return false;
        }
        if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7F) {
            diagnostic_help(diagnostics_error(diagnostics, span,
                                              "a spec cannot hold the control character U+%04X",
                                              byte),
                            "delete it");
            return false;
        }
    }
    return true;
}

bool tokens_scan(Arena *arena, Diagnostics *diagnostics, Tokens *tokens)
{
    *tokens = (Tokens){.source = diagnostics->source};
    if (!check_characters(diagnostics))
        return false;
    Scan scan = {.arena = arena, .diagnostics = diagnostics, .tokens = tokens, .new_line = true};
    scan_run(&scan);
    scan.match.start = scan.match.end;
    scan.new_line = true;
    scan_token(&scan, TOKEN_END);
    return true;
}
