add_compile_definitions(_XOPEN_SOURCE=700 _DEFAULT_SOURCE _BSD_SOURCE _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64
                        VSPEC_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wwrite-strings -Wvla -Wformat-security)
include_directories(${PROJECT_SOURCE_DIR})

if(VSPEC_WERROR)
  add_compile_options(-Werror)
endif()
if(VSPEC_SANITIZE)
  add_compile_definitions(VSPEC_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(VSPEC_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(VSPEC_COVERAGE)
  add_compile_options(--coverage)
  add_link_options(--coverage)
endif()

# Makes the C files below the current folder the library vspec_NAME, linked with the rest of the
# arguments.
function(vspec_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(vspec_${name} STATIC ${sources})
  target_link_libraries(vspec_${name} PUBLIC ${ARGN})
  set_property(GLOBAL APPEND PROPERTY VSPEC_LAYERS vspec_${name})
endfunction()
