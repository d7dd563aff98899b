add_library(kernel_references STATIC
  cool_reference.c fill_reference.c ids_reference.c layout_reference.c loads_reference.c
  modulo_reference.c scramble_reference.c split_reference.c stream_reference.c)
target_include_directories(kernel_references PUBLIC .)

add_library(kernels STATIC
  compare.cu cool.cu fill.cu ids.cu layout.cu loads.cu modulo.cu scramble.cu shape.c split.cu
  stream.cu)
target_link_libraries(kernels PUBLIC kernel_references)
target_compile_options(kernels PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>) # for cudaspy inspect
