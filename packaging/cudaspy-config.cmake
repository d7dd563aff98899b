# find_package(cudaspy) defines the imported targets cudaspy::cudaspy (the command) and
# cudaspy::shim (the library to preload, not to link), and this function:
#
#   cudaspy_add_test(NAME name COMMAND command [argument...]
#                    [FAIL_ON error|warning|note] [BASELINE file] [SUPPRESSIONS file]
#                    [ALLOW_EMPTY] [WORKING_DIRECTORY folder])
#
# It is add_test(), except that the test also fails when cudaspy's gate does. The files are relative
# to the current source folder. Profiles go to cudaspy-profiles/<name> in the current build folder.

if(CMAKE_VERSION VERSION_LESS 3.18)
  set(cudaspy_FOUND FALSE)
  set(cudaspy_NOT_FOUND_MESSAGE "cudaspy needs CMake 3.18 or later.")
  return()
endif()
cmake_policy(VERSION 3.18...3.25)

if(NOT TARGET cudaspy::cudaspy)
  # Links are resolved first: this file may have been found through /lib, a link to /usr/lib.
  get_filename_component(_cudaspy_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_cudaspy_prefix "${_cudaspy_prefix}/../../.." ABSOLUTE)
  add_executable(cudaspy::cudaspy IMPORTED)
  add_library(cudaspy::shim MODULE IMPORTED)
  set_property(TARGET cudaspy::cudaspy PROPERTY IMPORTED_LOCATION "${_cudaspy_prefix}/bin/cudaspy")
  set_property(TARGET cudaspy::shim PROPERTY IMPORTED_LOCATION "${_cudaspy_prefix}/lib/libcudaspy.so")
  # The function can be called from any folder of the project, where the targets may be invisible.
  set_property(GLOBAL PROPERTY _cudaspy_command "${_cudaspy_prefix}/bin/cudaspy")
  unset(_cudaspy_prefix)
endif()

function(cudaspy_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "ALLOW_EMPTY"
                        "NAME;FAIL_ON;BASELINE;SUPPRESSIONS;WORKING_DIRECTORY" "COMMAND")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cudaspy_add_test: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "cudaspy_add_test: no value for ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "cudaspy_add_test: NAME and COMMAND are required")
  elseif(NOT DEFINED arg_FAIL_ON)
    set(arg_FAIL_ON warning)
  elseif(NOT arg_FAIL_ON MATCHES "^(error|warning|note)$")
    message(FATAL_ERROR "cudaspy_add_test: FAIL_ON is error, warning or note, not '${arg_FAIL_ON}'")
  endif()

  set(flags -o "${CMAKE_CURRENT_BINARY_DIR}/cudaspy-profiles/${arg_NAME}" --fail-on ${arg_FAIL_ON})
  foreach(keyword BASELINE SUPPRESSIONS)
    if(DEFINED arg_${keyword})
      get_filename_component(file "${arg_${keyword}}" ABSOLUTE)
      string(TOLOWER --${keyword} flag)
      list(APPEND flags ${flag} "${file}")
    endif()
  endforeach()
  if(arg_ALLOW_EMPTY)
    list(APPEND flags --allow-empty)
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()

  # Each word gets a variable, since expanding a list would lose empty words.
  set(count 0)
  set(words "")
  foreach(word IN LISTS arg_COMMAND)
    # As with add_test(), the program may be a target, even one that is defined later.
    if(count EQUAL 0 AND word MATCHES "^[A-Za-z0-9_.:+-]+$")
      set(is_target "$<TARGET_EXISTS:${word}>")
      set(word "$<${is_target}:$<TARGET_FILE:${word}>>$<$<NOT:${is_target}>:${word}>")
    endif()
    set(word_${count} "${word}")
    string(APPEND words " \"\${word_${count}}\"")
    math(EXPR count "${count} + 1")
  endforeach()
  get_property(command GLOBAL PROPERTY _cudaspy_command)
  cmake_language(EVAL CODE "
    add_test(NAME \"\${arg_NAME}\" WORKING_DIRECTORY \"\${arg_WORKING_DIRECTORY}\"
             COMMAND \"\${command}\" run \${flags} -- ${words})")
endfunction()
