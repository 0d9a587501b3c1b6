# Preloaded by scripts/runtimes.sh.
add_library(record_kernels MODULE record_kernels.c)
set_target_properties(record_kernels PROPERTIES C_VISIBILITY_PRESET default)
target_compile_definitions(record_kernels PRIVATE _GNU_SOURCE)
target_include_directories(record_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(record_kernels PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
