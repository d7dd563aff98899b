set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin)
find_package(Threads REQUIRED)

# Like NVIDIA's libraries, these call their own functions directly.
add_link_options(LINKER:-Bsymbolic)

add_library(standin_driver SHARED contexts.c driver.c graphs.c streams.c)
target_include_directories(standin_driver PUBLIC .)
target_link_libraries(standin_driver PRIVATE Threads::Threads)
set_target_properties(standin_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

add_library(standin_runtime SHARED runtime.c)
add_library(standin_runtime_static STATIC runtime.c)
foreach(runtime standin_runtime standin_runtime_static)
  if(CUDAToolkit_FOUND)
    target_include_directories(${runtime} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_compile_definitions(${runtime} PRIVATE STANDIN_HAS_TOOLKIT)
  endif()
  target_link_libraries(${runtime} PUBLIC standin_driver Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(standin_runtime PROPERTIES OUTPUT_NAME cudart_standin)
set_target_properties(standin_runtime_static PROPERTIES OUTPUT_NAME cudart_standin_static
                                                        POSITION_INDEPENDENT_CODE ON)
# Like the real archive, it has frame pointers and no debug information.
target_compile_options(standin_runtime_static PRIVATE -g0 -O0)

add_library(standin_libraries SHARED libraries.c products.c stubs.c)
target_link_libraries(standin_libraries PUBLIC standin_runtime)
set_target_properties(standin_libraries PROPERTIES OUTPUT_NAME cublas_standin)

# In a folder of its own, so that only the tests that name it find it.
if(CUDAToolkit_FOUND)
  find_path(CUPTI_HEADERS cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
endif()
if(CUPTI_HEADERS)
  add_library(standin_cupti SHARED cupti.c)
  target_include_directories(standin_cupti SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_HEADERS})
  target_link_libraries(standin_cupti PRIVATE standin_driver Threads::Threads)
  set_target_properties(standin_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin/toolkit/lib64)
endif()
