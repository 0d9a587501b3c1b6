gridfold_test(seeds SOURCES targets.c)
target_compile_definitions(test_fuzz_seeds PRIVATE SEED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

# Only the fuzz preset can build it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.c targets.c)
target_link_libraries(fuzzer PRIVATE test_support)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
