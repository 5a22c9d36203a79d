vspec_layer(lsp vspec_compiler)
