vspec_layer(compiler vspec_grammar vspec_plan)
