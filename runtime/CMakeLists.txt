vspec_layer(runtime vspec_plan ${CMAKE_DL_LIBS})

# libcurl is loaded at run time, so only its headers are needed here.
target_include_directories(vspec_runtime SYSTEM PUBLIC ${CURL_INCLUDE_DIRS})
