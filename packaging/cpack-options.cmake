# CPack reads this once for each generator.

# A .deb must name a maintainer: by default whoever builds it, or else the last committer.
if(CPACK_GENERATOR STREQUAL "DEB" AND NOT CPACK_PACKAGE_CONTACT)
  set(query WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR} OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  execute_process(COMMAND git config user.name OUTPUT_VARIABLE name ${query})
  execute_process(COMMAND git config user.email OUTPUT_VARIABLE email ${query})
  if(name AND email)
    set(CPACK_PACKAGE_CONTACT "${name} <${email}>")
  else()
    execute_process(COMMAND git log -1 "--format=%cn <%ce>" OUTPUT_VARIABLE CPACK_PACKAGE_CONTACT
                    ${query})
  endif()
  if(NOT CPACK_PACKAGE_CONTACT)
    message(FATAL_ERROR "The .deb needs a maintainer: set git's user.name and user.email.")
  endif()
endif()
