file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/gridfold/*.h)
set(calls ${CMAKE_CURRENT_BINARY_DIR}/null_calls.c)
add_custom_command(OUTPUT ${calls}
                   COMMAND ${GRIDFOLD_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/null_calls.py
                           ${PROJECT_SOURCE_DIR}/include ${calls}
                   DEPENDS null_calls.py headers.py ${headers} VERBATIM)
add_library(test_arguments OBJECT arguments.c)
target_link_libraries(test_arguments PUBLIC test_support gridfold_workflow_static)
gridfold_test(null SOURCES ${calls} LINK test_arguments)
gridfold_test(sizes LINK test_arguments)

# scripts/check-abi.sh builds this against the first release's headers. Here it is only made known to clang-tidy.
add_library(old_program OBJECT EXCLUDE_FROM_ALL old_program.c)
target_link_libraries(old_program PRIVATE gridfold_io)
