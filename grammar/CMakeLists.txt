vspec_layer(grammar vspec_common)
