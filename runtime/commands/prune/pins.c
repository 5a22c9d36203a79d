/* `pins` and `pins_from`. */
#include "runtime/commands/prune/snapshot.h"

#include <string.h>

#include "common/files.h"
#include "common/table.h"
#include "plan/ownership.h"

enum {
    PIN_FILE_LIMIT = 64 << 20
};

typedef VEC(PruneTag *) Mentioned;

typedef struct {
    Arena *arena;
    Arena scratch;
    Table words; /* a tag, or a digest's hex digits, to Mentioned */
    const char *reason;
} PinSearch;

static void add_word(PinSearch *search, const char *word, PruneTag *tag)
{
    Mentioned *tags = table_get(&search->words, word);
    if (!tags) {
        tags = ARENA_NEW(&search->scratch, Mentioned);
        table_put(&search->scratch, &search->words, word, tags);
    }
    VEC_PUSH(&search->scratch, tags, tag);
}

static void mention(PinSearch *search, const char *word)
{
    const Mentioned *tags = table_get(&search->words, word);
    if (!tags)
        return;
    FOR_EACH (PruneTag *tag, *tags)
        if (!tag->pin)
            tag->pin = search->reason;
}

static bool is_separator(char character)
{
    return character && strchr(TAG_SEPARATORS, character);
}

/* Prose and shell put separators around a tag: "use TAG.", "_TAG_", "${X:-TAG}". */
static void mention_trimmed(PinSearch *search, char *word, size_t length)
{
    for (; length > 0; length--) {
        word[length] = '\0';
        mention(search, word);
        for (const char *start = word; is_separator(*start); start++)
            mention(search, start + 1);
        if (!is_separator(word[length - 1]))
            break;
    }
}

static void scan_text(PinSearch *search, Bytes text)
{
    char word[2 * TAG_LENGTH_LIMIT];
    size_t length = 0;
    for (size_t i = 0; i <= text.length; i++) {
        char character = text.data[i];
        if (character == '\\' && is_separator(text.data[i + 1]))
            continue; /* Markdown's x86\_64 */
        if (char_is_alnum(character) || is_separator(character)) {
            if (length < sizeof word)
                word[length++] = character;
            continue;
        }
        if (length < sizeof word)
            mention_trimmed(search, word, length);
        length = 0;
    }
}

static bool scan_file(PinSearch *search, const char *root, const char *file, Error *error)
{
    Arena content = {0};
    Bytes text;
    bool read =
        file_read_text(&content, path_join(&content, root, file), PIN_FILE_LIMIT, &text, error);
    if (read) {
        search->reason = arena_format(search->arena, "mentioned in %s", file);
        scan_text(search, text);
    }
    arena_free(&content);
    return read || FAIL_IN(error, "pins_from");
}

/* A pin may be pasted as a whole reference. */
static bool is_pinned(const Retention *retention, const PruneTag *tag)
{
    FOR_EACH (const char *pin, retention->pins) {
        if (text_ends_with(pin, tag->image->digest))
            return true;
        FOR_EACH (const char *child, tag->image->children)
            if (text_ends_with(pin, child))
                return true;
    }
    return retention_pins_tag(retention, tag->name);
}

bool pins_mark(Arena *arena, const Retention *retention, const char *root, const Strings *files,
               PruneSnapshot *snapshot, Error *error)
{
    PinSearch search = {.arena = arena};
    FOR_EACH_REF (const RepositorySnapshot *repository, *snapshot) {
        FOR_EACH_REF (PruneTag *tag, repository->tags) {
            if (!(tag->claim.variant || tag->branch_gone) || !tag->image)
                continue;
            if (is_pinned(retention, tag)) {
                tag->pin = "pinned";
            } else if (files->count) {
                add_word(&search, tag->name, tag);
                add_word(&search, strchr(tag->image->digest, ':') + 1, tag);
                FOR_EACH (const char *child, tag->image->children)
                    add_word(&search, strchr(child, ':') + 1, tag);
            }
        }
    }
    bool scanned = true;
    for (size_t i = 0; scanned && i < files->count; i++)
        scanned = scan_file(&search, root, files->items[i], error);
    arena_free(&search.scratch);
    return scanned;
}
