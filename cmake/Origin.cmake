# Sets ORIGIN_URL and ORIGIN_COMMIT to where CI jobs can fetch the sources of this build, for
# `vspec init`. Both stay empty unless the checkout is at a pushed commit of an HTTPS remote whose
# address holds no credentials.
set(ORIGIN_URL "")
set(ORIGIN_COMMIT "")

function(ask_git answer)
  execute_process(COMMAND git ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                  OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${answer} "${output}" PARENT_SCOPE)
endfunction()

if(EXISTS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
  ask_git(url config --get remote.origin.url)
  if(url MATCHES "^https://[-A-Za-z0-9._/~]+$")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
                 ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
    ask_git(pushed branch --remotes --list "origin/*" --contains HEAD)
    if(pushed)
      set(ORIGIN_URL "${url}")
      ask_git(ORIGIN_COMMIT rev-parse HEAD)
    endif()
  endif()
endif()
