find_package(PkgConfig REQUIRED)
pkg_check_modules(CUNIT IMPORTED_TARGET cunit)
if(CUNIT_FOUND)
  add_executable(unit_tests unit/main.c unit/report_tests.c unit/shim_tests.c
                            ../shim/python/layout.c ../shim/x86_64/detour.c)
  target_link_libraries(unit_tests PRIVATE cudaspy_report PkgConfig::CUNIT)
  add_test(NAME unit_shim COMMAND unit_tests shim)
  add_test(NAME unit_report COMMAND unit_tests report)
  target_sources(unit_tests PRIVATE unit/kernel_tests.c ../kernels/shape.c)
  add_test(NAME unit_kernels COMMAND unit_tests kernels)
else()
  message(WARNING "No CUnit: leaving out the unit tests. tests/run.sh installs it.")
endif()

add_executable(call_cost bench/call_cost.c)
target_include_directories(call_cost PRIVATE standin)
target_link_libraries(call_cost PRIVATE CUDA::cudart_static)

# The end-to-end tests build these in many ways. This holds them to the project's warnings.
file(GLOB host_sources CONFIGURE_DEPENDS hosts/*.c hosts/*.cpp)
add_library(test_hosts OBJECT ${host_sources})
target_include_directories(test_hosts PRIVATE standin)

set(CUDASPY_TEST_TOOLS "$ENV{HOME}/.cache/cudaspy-tests"
    CACHE PATH "Where tests/run.sh keeps pytest and other versions of CUDA and Python")
set(test_environment CUDASPY_BUILD=${PROJECT_BINARY_DIR} CUDASPY_TEST_TOOLS=${CUDASPY_TEST_TOOLS}
                     CUDASPY_TOOLKIT_LIBRARIES=${CUDAToolkit_LIBRARY_DIR} PYTHONDONTWRITEBYTECODE=1)
file(GLOB suites CONFIGURE_DEPENDS e2e/test_*.py)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  string(REPLACE test_ e2e_ name ${name})
  add_test(NAME ${name} COMMAND ${CUDASPY_TEST_TOOLS}/venv/bin/pytest -q -rs -p no:cacheprovider ${suite})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77)
endforeach()

add_test(NAME gpu COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu/check.py)
set_tests_properties(gpu PROPERTIES SKIP_RETURN_CODE 77)
