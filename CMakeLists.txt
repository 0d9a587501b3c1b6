cmake_minimum_required(VERSION 3.22)

file(STRINGS include/gridfold/base.h version_line REGEX "^#define GFOLD_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(gridfold VERSION ${version} LANGUAGES C
        DESCRIPTION "Cross-validated imaging and species models on any OpenCL device")

option(GRIDFOLD_IO "Build gridfold_io and the command line" ON)
option(GRIDFOLD_PLOTS "Draw figures, with cairo" ON)
option(GRIDFOLD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GRIDFOLD_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_XOPEN_SOURCE=700)
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wvla -Wstrict-prototypes
                        -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral -fno-math-errno
                        $<$<BOOL:${GRIDFOLD_WERROR}>:-Werror>)
    # Messages are cut to fit on purpose.
    add_compile_options($<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>)
endif()

include(GNUInstallDirs)
include(cmake/Libraries.cmake)
if(GRIDFOLD_IO)
    include(cmake/CommandLine.cmake)
endif()

if(GRIDFOLD_TESTS AND GRIDFOLD_IO)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(examples)
    add_subdirectory(bench)
endif()
