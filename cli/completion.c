/* Shell completion, written from the commands' own descriptions. */
#include <stdio.h>

#include "cli/command.h"

static bool takes_path(const Option *option)
{
    return option->value &&
           (text_starts_with(option->value, "FILE") || text_starts_with(option->value, "FOLDER"));
}

static void print_bash(Arena *arena)
{
    puts("# shellcheck shell=bash\n_vspec() {\n    local word=${COMP_WORDS[COMP_CWORD]} choices=\n"
         "    case $COMP_CWORD:${COMP_WORDS[1]}:$word in");
    fputs("    1:* | 2:help:*) choices='", stdout);
    FOR_EACH_COMMAND (command)
        printf("%s ", (*command)->name);
    puts("--help --version' ;;\n    2:completion:*) choices='bash zsh fish' ;;");
    FOR_EACH_COMMAND (command) {
        printf("    *:%s:-*) choices='", (*command)->name);
        for (const Option *option = command_options(arena, *command); option->name; option++)
            printf("--%s%s", option->name, option[1].name ? " " : "' ;;\n");
    }
    puts("    esac\n    COMPREPLY=()\n    local choice\n    for choice in $choices; do\n"
         "        if [[ $choice == \"$word\"* ]]; then COMPREPLY+=(\"$choice\"); fi\n    done\n}\n"
         "complete -o default -F _vspec vspec");
}

static const char *zsh_option(Arena *arena, const Option *option)
{
    const char *help =
        text_replace(arena, text_replace(arena, option->help, "[", "\\["), "]", "\\]");
    const char *value = "";
    if (option->value)
        value = arena_format(arena, ":%s:%s", text_replace(arena, option->value, ":", "\\:"),
                             takes_path(option) ? "_files" : " ");
    return arena_format(arena, "%s--%s%s[%s]%s",
                        option->value && text_ends_with(option->value, "...") ? "*" : "",
                        option->name, option->value ? "=" : "", help, value);
}

static void print_zsh(Arena *arena)
{
    puts("#compdef vspec\n\nif ((CURRENT == 2)); then\n    local -a subcommands=(");
    FOR_EACH_COMMAND (command)
        printf("        %s\n", text_shell_word(arena, arena_format(arena, "%s:%s", (*command)->name,
                                                                   (*command)->summary)));
    puts("    )\n    _describe command subcommands\n    return\nfi\n\nshift "
         "words\n((CURRENT--))\ncase $words[1] in");
    FOR_EACH_COMMAND (command) {
        printf("%s)\n    _arguments \\\n", (*command)->name);
        for (const Option *option = command_options(arena, *command); option->name; option++)
            printf("        %s \\\n", text_shell_word(arena, zsh_option(arena, option)));
        puts("        '*:file:_files'\n    ;;");
    }
    puts("esac");
}

static const char *fish_word(Arena *arena, const char *text)
{
    return arena_format(arena, "'%s'",
                        text_replace(arena, text_replace(arena, text, "\\", "\\\\"), "'", "\\'"));
}

static void print_fish(Arena *arena)
{
    FOR_EACH_COMMAND (command) {
        const char *name = (*command)->name;
        printf("complete -c vspec -f -n __fish_use_subcommand -a %s -d %s\n", name,
               fish_word(arena, (*command)->summary));
        for (const Option *option = command_options(arena, *command); option->name; option++)
            printf("complete -c vspec -n '__fish_seen_subcommand_from %s' -l %s%s -d %s\n", name,
                   option->name,
                   takes_path(option) ? " -r"
                   : option->value    ? " -x"
                                      : "",
                   fish_word(arena, option->help));
    }
}

static Status run_completion(const Invocation *call)
{
    const char *shell = call->arguments.items[0];
    if (text_equal(shell, "bash"))
        print_bash(call->arena);
    else if (text_equal(shell, "zsh"))
        print_zsh(call->arena);
    else if (text_equal(shell, "fish"))
        print_fish(call->arena);
    else
        return command_misused(call, "there is completion for bash, zsh and fish, and not for `%s`",
                               shell);
    return STATUS_DONE;
}

const Command completion_command = {
    .name = "completion",
    .arguments = "SHELL",
    .summary = "print completion for bash, zsh or fish",
    .details = "The packages install these already.",
    .example = "source <(vspec completion bash)",
    .run = run_completion,
};
