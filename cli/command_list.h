/* Every command, in the order of --help. Included with COMMAND(name) defined. */
COMMAND(compile)
COMMAND(check)
COMMAND(tags)
COMMAND(graph)
COMMAND(help)
COMMAND(completion)
