gridfold_test(memory_files)
gridfold_test(inputs)
gridfold_test(tables)
target_compile_definitions(test_arrays_inputs PRIVATE SEED_FOLDER="${PROJECT_SOURCE_DIR}/tests/fuzz/seeds")
