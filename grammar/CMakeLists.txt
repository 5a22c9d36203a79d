vspec_layer(grammar vspec_common)

bison_target(parser parser.y ${CMAKE_CURRENT_BINARY_DIR}/parser.c
             DEFINES_FILE ${CMAKE_CURRENT_BINARY_DIR}/parser.h COMPILE_FLAGS -Wall)
flex_target(scanner scanner.l ${CMAKE_CURRENT_BINARY_DIR}/scanner.c)
target_sources(vspec_grammar PRIVATE ${BISON_parser_OUTPUTS} ${FLEX_scanner_OUTPUTS})
target_include_directories(vspec_grammar PRIVATE ${PROJECT_BINARY_DIR})

# The skeletons of flex and bison are not written for these warnings.
set_source_files_properties(
  ${BISON_parser_OUTPUT_SOURCE} ${FLEX_scanner_OUTPUTS} PROPERTIES COMPILE_OPTIONS
  "-Wno-conversion;-Wno-sign-conversion;-Wno-sign-compare;-Wno-unused")
