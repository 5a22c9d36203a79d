/* The tokens of a spec. The text is known to be UTF-8 without control characters. Besides the
 * language, the rules match what people type by mistake, so that the message can name it. */

/* No globals: the state is a Scan. */
%option reentrant prefix="spec_" extra-type="Scan *"
/* Every byte has a rule. */
%option 8bit nodefault warn
/* The input is one buffer in memory. */
%option noyywrap noinput nounput never-interactive nounistd
/* Running out of memory ends the program in the usual way. */
%option noyyalloc noyyrealloc noyyfree

%{
#include "grammar/scan.h"

#define YY_DECL static void run_rules(yyscan_t yyscanner)
#define yyterminate() return
#define YY_USER_ACTION                                                                             \
    if (diagnostics_full(yyextra->diagnostics))                                                    \
        return;                                                                                    \
    yyextra->match = (Span){yyextra->match.end, yyextra->match.end + (uint32_t)yyleng};
#define EMIT(kind) scan_token(yyextra, TOKEN_##kind)
#define REPORT_CONFLICT() scan_report_conflict(yyextra->diagnostics, yyextra->match)
%}

/* Inside a merge conflict. Only the first side is scanned, so that the rest of the file parses. */
%s FIRST_SIDE
%x OTHER_SIDE

NAME        [A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9_])?
SHORT       \"([^"\\\n]|\\.)*
SHORT_RAW   '[^'\n]*
LONG        \"{3}(\"{0,2}([^"\\]|\\(.|\n)))*
LONG_RAW    '{3}('{0,2}[^'])*

ODD_SPACE   \xC2\xA0|\xE2\x80[\x80-\x8F\xA8\xA9\xAF]|\xE2\x81[\x9F\xA0]|\xE3\x80\x80|\xEF\xBB\xBF
CURLY       \xE2\x80[\x98-\x9F]
NOT_CURLY   [^\n"'\xE2]|\xE2[^\x80]|\xE2\x80[^\x98-\x9F]
/* What an unquoted path or URL is made of: no punctuation of ours, odd space or curly quote. */
BARE_ASCII  [^ \t\n{}\[\](),=+!;"'#\x80-\xFF]
BARE_OTHER  \xC2[^\xA0]|\xE2\x80[\x90-\x97]|[\xC3-\xE1\xE4-\xEE\xF0-\xF4][\x80-\xBF]+

%%

[ \t]+
\n                      yyextra->new_line = true;
#.*                     scan_comment(yyextra);

"let"                   EMIT(LET);
"tag"                   EMIT(TAG);
"when"                  EMIT(WHEN);
"not"                   EMIT(NOT);
"as"                    EMIT(AS);
"if"                    EMIT(IF);
"in"                    EMIT(IN);
"and"                   EMIT(AND);
"or"                    EMIT(OR);
{NAME}                  EMIT(NAME);

"{"                     EMIT(OPEN_BRACE);
"}"                     EMIT(CLOSE_BRACE);
"["                     EMIT(OPEN_BRACKET);
"]"                     EMIT(CLOSE_BRACKET);
"("                     EMIT(OPEN_PAREN);
")"                     EMIT(CLOSE_PAREN);
","                     EMIT(COMMA);
"+"                     EMIT(PLUS);
"="                     EMIT(ASSIGN);
"=="                    EMIT(EQUAL);
"!="                    EMIT(NOT_EQUAL);

    /* The text of a long string may end with one or two quotes. */
{SHORT}\"               |
{SHORT_RAW}'            |
{LONG}\"{3,5}           |
{LONG_RAW}'{3,5}        EMIT(STRING);

    /* From here on, mistakes. */
{LONG}\"{0,2}           |
{LONG_RAW}'{0,2}        scan_open_long_string(yyextra);
{SHORT}\\?              |
{SHORT_RAW}             { int taken = scan_open_string(yyextra); yyless(taken); }
    /* A quote at the end of a later line is taken to close it, so that there is one error. */
{SHORT}\\?\n[^"]*\"/\n  scan_wrapped_string(yyextra);
{SHORT_RAW}\n[^']*'/\n  scan_wrapped_string(yyextra);
{CURLY}({NOT_CURLY})*({CURLY}|["'])?    scan_curly_string(yyextra);
{ODD_SPACE}({ODD_SPACE}|" ")*           scan_odd_space(yyextra);
"//".*                                  |
"/*"([^*]|\*+[^*/])*\**\/?              scan_foreign_comment(yyextra);

^"<<<<<<<".*                            { REPORT_CONFLICT(); BEGIN(FIRST_SIDE); }
<FIRST_SIDE>^("======="|"|||||||").*    BEGIN(OTHER_SIDE);
<OTHER_SIDE>^">>>>>>>".*                BEGIN(INITIAL);
<OTHER_SIDE>.+|\n
^("======="|">>>>>>>").*                REPORT_CONFLICT();

    /* What these mean depends on where they stand, so the parser reports them. */
({BARE_ASCII}|{BARE_OTHER})+            |
[\xC2-\xF4][\x80-\xBF]+                 |
.                                       EMIT(STRAY);

%%

void *yyalloc(yy_size_t size, yyscan_t scanner)
{
    (void)scanner;
    return checked_realloc(NULL, size);
}

void *yyrealloc(void *memory, yy_size_t size, yyscan_t scanner)
{
    (void)scanner;
    return checked_realloc(memory, size);
}

void yyfree(void *memory, yyscan_t scanner)
{
    (void)scanner;
    free(memory);
}

void scan_run(Scan *scan)
{
    const Source *source = scan->tokens->source;
    yyscan_t scanner;
    yylex_init_extra(scan, &scanner);
    yy_scan_bytes(source->text, (int)source->length, scanner);
    run_rules(scanner);
    yylex_destroy(scanner);
}
