find_package(PkgConfig REQUIRED)
pkg_check_modules(CUNIT IMPORTED_TARGET cunit)
if(NOT CUNIT_FOUND)
  message(WARNING "No CUnit: leaving out the unit tests. tests/run.sh installs it.")
  return()
endif()

set(shim ${PROJECT_SOURCE_DIR}/shim)
set(arch ${shim}/arch/${CMAKE_SYSTEM_PROCESSOR})
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(unit_tests ${sources} ${shim}/base/map.c ${shim}/base/memory.c
                          ${shim}/python/layout.c ${arch}/detour.c ../../kernels/shape.c)
target_include_directories(unit_tests PRIVATE ${arch})
target_link_libraries(unit_tests PRIVATE cudaspy_report PkgConfig::CUNIT)
foreach(suite shim report rules analysis kernels lines overview streams timeline step_times sync_rules idle_rules busy slowdown
              true_times host)
  add_test(NAME unit_${suite} COMMAND unit_tests ${suite})
endforeach()
# glibc counts the freed blocks in a thread's cache as in use, which would look like a leak.
set_tests_properties(unit_analysis PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
