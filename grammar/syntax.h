/* The syntax tree of a spec. It says what was written and where, and nothing of what it means.
 * It lives in the arena that the parser was given. */
#ifndef VSPEC_GRAMMAR_SYNTAX_H
#define VSPEC_GRAMMAR_SYNTAX_H

#include "grammar/source.h"

enum {
    /* Blocks, lists, calls, parentheses and `not`s inside one another, all counted together.
     * Chains of `+`, `and` and `or` are flat, so any walk of a tree may recurse. */
    SYNTAX_DEPTH_LIMIT = 64
};

typedef enum {
    SYNTAX_NAME,     /* x86_64, 3.10, true */
    SYNTAX_TEMPLATE, /* "…" and """…"""; placeholders are not parsed here */
    SYNTAX_RAW,      /* '…' and '''…''' */
    SYNTAX_LIST,     /* [a, b] */
    SYNTAX_CALL,     /* secret(TOKEN) */
    SYNTAX_JOIN,     /* a + b + c: two or more items, none of them a join */
} SyntaxValueKind;

/* From `decoded` on, a string's text runs alongside the source from `written`. */
typedef struct {
    uint32_t decoded;
    uint32_t written;
} Anchor;

typedef struct SyntaxValue SyntaxValue;
typedef VEC(SyntaxValue *) SyntaxValues;

/* Keys, labels and the other words of an item are values too: names, or strings where allowed. */
struct SyntaxValue {
    SyntaxValueKind kind;
    Span span; /* with its quotes or brackets */
    /* A name as spelled; a string without quotes, escapes and common indent; the name of a call.
     * It is UTF-8. NULL for a list and a join. */
    const char *text;
    union {
        SyntaxValues items;  /* only of a list, a call or a join */
        VEC(Anchor) anchors; /* only of a string, for syntax_text_span */
    };
};

typedef enum {
    COND_NAME,      /* version.final */
    COND_EQUAL,     /* name == value */
    COND_NOT_EQUAL, /* name != value */
    COND_IN,        /* name in value */
    COND_NOT,       /* one operand */
    COND_AND,       /* two or more operands */
    COND_OR,        /* two or more operands */
} SyntaxConditionKind;

typedef struct SyntaxCondition SyntaxCondition;

struct SyntaxCondition {
    SyntaxConditionKind kind;
    Span span;
    SyntaxValue *name;
    SyntaxValue *value;
    VEC(SyntaxCondition *) operands;
};

typedef enum {
    ITEM_BLOCK,   /* key [label] { items } */
    ITEM_SETTING, /* key = value */
    ITEM_LET,     /* let label = value */
    ITEM_TAG,     /* tag value [as label] [if condition] */
    ITEM_WHEN,    /* when condition { items } */
} ItemKind;

typedef struct Item Item;
typedef VEC(Item *) Items;
typedef VEC(Span) Spans;

/* What its kind does not have is NULL or empty. */
struct Item {
    ItemKind kind;
    Span span;
    SyntaxValue
        *key; /* the first word, so also `let`, `tag` or `when`; a string only in a setting */
    SyntaxValue *label;
    SyntaxValue *value;
    SyntaxCondition *condition;
    Items items;
    Span body; /* from `{` to `}` */
};

typedef struct {
    const Source *source;
    Items items;
    Spans comments; /* from `#` to the end of the line, in order */
} Syntax;

bool syntax_is_string(const SyntaxValue *value);
/* Where the bytes from `start` to `end` of a value's `text` were written. */
Span syntax_text_span(const SyntaxValue *value, size_t start, size_t end);
/* An item without its body: `image openai`, `when arch == arm64`. */
Span syntax_head_span(const Item *item);

#endif
