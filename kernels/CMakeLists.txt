add_library(kernel_references STATIC split_reference.c)
target_include_directories(kernel_references PUBLIC .)

add_library(kernels STATIC split.cu)
target_link_libraries(kernels PUBLIC kernel_references)
