gridfold_test(verdict SOURCES ${PROJECT_SOURCE_DIR}/src/cli/verdict.c)
