cmake_minimum_required(VERSION 3.16)
project(vspec VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Container releases from one spec: pipelines, tags, gates and retention")

option(VSPEC_WERROR "Treat warnings as errors" OFF)
option(VSPEC_SANITIZE "Build with ASan and UBSan" OFF)
option(VSPEC_COVERAGE "Count the lines that run" OFF)
option(VSPEC_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(VSPEC_TESTS "Build the unit tests (needs cmocka)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Dependencies.cmake)
include(cmake/Layer.cmake)

add_subdirectory(common)
add_subdirectory(plan)
add_subdirectory(grammar)
add_subdirectory(runtime)
add_subdirectory(cli)

if(VSPEC_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(VSPEC_TESTS OR VSPEC_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
