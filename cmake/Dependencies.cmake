find_package(PkgConfig REQUIRED)
find_package(BISON 3.6 REQUIRED)
find_package(FLEX 2.6 REQUIRED)
find_package(CURL 7.68 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Iconv REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# scripts/portable names static archives here.
foreach(library YAML JANSSON)
  if(VSPEC_${library}_ARCHIVE)
    set_property(TARGET PkgConfig::${library} PROPERTY INTERFACE_LINK_LIBRARIES
                 ${VSPEC_${library}_ARCHIVE})
  endif()
endforeach()
