# The gridfold command. It links the shared libraries, so it can reach only their public functions.

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

gridfold_sources(cli_sources cli plot)
list(FILTER cli_sources EXCLUDE REGEX "/src/cli/main[^/]*\\.c$")
add_library(gridfold_commands STATIC ${cli_sources})
target_include_directories(gridfold_commands PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gridfold_commands PUBLIC gridfold_io PkgConfig::JANSSON m)
if(GRIDFOLD_PLOTS)
    pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo)
    target_link_libraries(gridfold_commands PRIVATE PkgConfig::CAIRO)
    target_compile_definitions(gridfold_commands PRIVATE GRIDFOLD_PLOTS)
endif()

add_executable(gridfold_cli ${PROJECT_SOURCE_DIR}/src/cli/main.c)
set_target_properties(gridfold_cli PROPERTIES OUTPUT_NAME gridfold)
target_link_libraries(gridfold_cli PRIVATE gridfold_commands)
