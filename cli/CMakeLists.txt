vspec_layer(cli vspec_compiler vspec_lsp vspec_runtime)

include(${PROJECT_SOURCE_DIR}/cmake/Origin.cmake)
set_property(SOURCE init.c PROPERTY COMPILE_DEFINITIONS VSPEC_ORIGIN_URL="${ORIGIN_URL}"
                                                        VSPEC_ORIGIN_COMMIT="${ORIGIN_COMMIT}")

add_executable(vspec main.c)
target_link_libraries(vspec PRIVATE vspec_cli)
set_target_properties(vspec PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
