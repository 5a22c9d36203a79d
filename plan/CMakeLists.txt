vspec_layer(plan vspec_common)
