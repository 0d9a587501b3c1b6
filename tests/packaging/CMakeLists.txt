# scripts/check-packaging.sh builds this outside the tree. Here it is a target for clang-tidy to find.
add_library(packaging_host OBJECT EXCLUDE_FROM_ALL main.c)
target_link_libraries(packaging_host PRIVATE gridfold_workflow)
target_compile_definitions(packaging_host PRIVATE WITH_IO)
