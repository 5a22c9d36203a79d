/* Every command, in the order of --help. Included with COMMAND(name) defined. */
COMMAND(help)
