vspec_layer(cli vspec_compiler vspec_runtime)

add_executable(vspec main.c)
target_link_libraries(vspec PRIVATE vspec_cli)
set_target_properties(vspec PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
