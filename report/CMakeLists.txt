find_package(PkgConfig REQUIRED)
pkg_check_modules(REPORT_LIBRARIES REQUIRED IMPORTED_TARGET libdw libelf jansson capstone zlib)

file(GLOB sources CONFIGURE_DEPENDS */*.c render/*/*.c arch/${CMAKE_SYSTEM_PROCESSOR}/*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(cudaspy_report STATIC ${sources})
target_include_directories(cudaspy_report PUBLIC .)
target_compile_definitions(cudaspy_report PUBLIC CUDASPY_VERSION="${PROJECT_VERSION}")
# libstdc++ is here for __cxa_demangle alone.
target_link_libraries(cudaspy_report PUBLIC cudaspy_common PkgConfig::REPORT_LIBRARIES stdc++ m)
include(render/html/page/embed.cmake)

add_executable(cudaspy cli/main.c)
target_link_libraries(cudaspy PRIVATE cudaspy_report)

install(TARGETS cudaspy RUNTIME DESTINATION bin)
