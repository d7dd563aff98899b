# What the reporter shares with the shim: the profile format, the API table and a few helpers.
file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(cudaspy_common OBJECT ${common_sources})
target_include_directories(cudaspy_common PUBLIC .)

# Each processor's folder has headers of the same names, which begin with arch_.
set(arch arch/${CMAKE_SYSTEM_PROCESSOR})
file(GLOB sources CONFIGURE_DEPENDS */*.c ${arch}/*.c ${arch}/*.S)
list(REMOVE_ITEM sources ${common_sources})
add_library(cudaspy_shim_objects OBJECT ${sources})
target_include_directories(cudaspy_shim_objects PUBLIC . ${arch})
# Exceptions pass through the hooks.
target_compile_options(cudaspy_shim_objects
                       PRIVATE $<$<COMPILE_LANGUAGE:C>:-fasynchronous-unwind-tables>)
# Skylake and Cascade Lake decode a jump anew each time if it crosses such a boundary.
include(CheckCCompilerFlag)
set(align_jumps -Wa,-mbranches-within-32B-boundaries)
check_c_compiler_flag(${align_jumps} CAN_ALIGN_JUMPS)
if(CAN_ALIGN_JUMPS)
  set_source_files_properties(dispatch/dispatch.c python/fingerprint.c
                              PROPERTIES COMPILE_OPTIONS ${align_jumps})
endif()
set_target_properties(cudaspy_shim_objects cudaspy_common PROPERTIES C_VISIBILITY_PRESET hidden
                                                                     POSITION_INDEPENDENT_CODE ON)

add_library(cudaspy_shim SHARED)
target_link_libraries(cudaspy_shim PRIVATE cudaspy_shim_objects cudaspy_common ${CMAKE_DL_LIBS})
set_target_properties(cudaspy_shim PROPERTIES OUTPUT_NAME cudaspy)
# Binding at load time keeps the loader out of signal handlers.
target_link_options(cudaspy_shim PRIVATE LINKER:-z,now LINKER:-z,relro LINKER:-z,nodelete
                    LINKER:-z,defs)

install(TARGETS cudaspy_shim LIBRARY DESTINATION lib)
