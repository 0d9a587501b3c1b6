# The gridfold command. It links the shared libraries, so it can reach only their public functions.

gridfold_sources(cli_sources cli)
list(FILTER cli_sources EXCLUDE REGEX "/src/cli/main[^/]*\\.c$")
add_library(gridfold_command_line STATIC ${cli_sources})
target_include_directories(gridfold_command_line PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gridfold_command_line PUBLIC gridfold_workflow PkgConfig::GRIDFOLD_JSON Threads::Threads m)

add_executable(gridfold_cli ${PROJECT_SOURCE_DIR}/src/cli/main.c)
set_target_properties(gridfold_cli PROPERTIES OUTPUT_NAME gridfold)
target_link_libraries(gridfold_cli PRIVATE gridfold_command_line)

if(GRIDFOLD_MPI)
    find_package(MPI REQUIRED COMPONENTS C)
    add_executable(gridfold_mpi ${PROJECT_SOURCE_DIR}/src/cli/main_mpi.c)
    set_target_properties(gridfold_mpi PROPERTIES OUTPUT_NAME gridfold-mpi)
    target_link_libraries(gridfold_mpi PRIVATE gridfold_command_line MPI::MPI_C)
endif()
