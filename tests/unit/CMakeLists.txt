pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
get_property(layers GLOBAL PROPERTY VSPEC_LAYERS)

# One program for each test_*.c.
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${layers} PkgConfig::CMOCKA)
  target_compile_definitions(${name} PRIVATE SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND ${name})
endforeach()
