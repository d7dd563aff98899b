# What the reporter shares with the shim: the profile format, the API table and the default folder.
add_library(cudaspy_shared_parts OBJECT api/api.c base/files.c base/map.c base/memory.c
                                        process/runs.c)
target_include_directories(cudaspy_shared_parts PUBLIC .)

add_library(
  cudaspy_shim SHARED
  base/lock.c
  base/say.c
  intercept/cache.c
  intercept/dispatch.c
  intercept/examine.c
  intercept/hooks.c
  intercept/imports.c
  intercept/long_path.c
  intercept/lookup.c
  intercept/next.c
  intercept/patch.c
  intercept/symtab.c
  modules/dynamic.c
  modules/modules.c
  modules/scope.c
  process/config.c
  process/farewell.c
  process/identity.c
  process/lifetime.c
  process/plain_totals.c
  process/spawn.c
  python/decode.c
  python/fingerprint.c
  python/interpreter.c
  python/layout.c
  python/python.c
  record/clock.c
  record/host_memory.c
  record/kernels.c
  record/likeness.c
  record/objects.c
  record/shortcuts.c
  record/sites.c
  record/store.c
  record/tally.c
  record/thread.c
  stack/cfi.c
  stack/stack_cache.c
  stack/unwind.c
  x86_64/detour.c
  x86_64/dlsym.S
  x86_64/entry.S)
target_link_libraries(cudaspy_shim PRIVATE cudaspy_shared_parts ${CMAKE_DL_LIBS})
set_target_properties(cudaspy_shim PROPERTIES OUTPUT_NAME cudaspy)
set_target_properties(cudaspy_shim cudaspy_shared_parts PROPERTIES C_VISIBILITY_PRESET hidden
                                                                   POSITION_INDEPENDENT_CODE ON)
# Exceptions pass through the hooks. Binding at load time keeps the loader out of signal handlers.
target_compile_options(cudaspy_shim PRIVATE $<$<COMPILE_LANGUAGE:C>:-fasynchronous-unwind-tables>)
target_link_options(cudaspy_shim PRIVATE LINKER:-z,now LINKER:-z,relro LINKER:-z,nodelete
                    LINKER:-z,defs)

install(TARGETS cudaspy_shim LIBRARY DESTINATION lib)
