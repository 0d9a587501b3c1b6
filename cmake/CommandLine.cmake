# The gridfold command. It links the shared libraries, so it can reach only their public functions.

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

set(plot_sources ${PROJECT_SOURCE_DIR}/src/plot/absent.c)
if(GRIDFOLD_PLOTS)
    pkg_check_modules(CAIRO REQUIRED IMPORTED_TARGET cairo libpng)
    gridfold_sources(plot_sources plot)
    list(FILTER plot_sources EXCLUDE REGEX "/absent\\.c$")
endif()
add_library(gridfold_plot STATIC ${plot_sources})
target_include_directories(gridfold_plot PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gridfold_plot PRIVATE $<TARGET_NAME_IF_EXISTS:PkgConfig::CAIRO> m)

gridfold_sources(cli_sources cli workflow)
list(FILTER cli_sources EXCLUDE REGEX "/src/cli/main[^/]*\\.c$")
add_library(gridfold_commands STATIC ${cli_sources})
target_link_libraries(gridfold_commands PUBLIC gridfold_plot gridfold_io PkgConfig::JANSSON Threads::Threads m)

add_executable(gridfold_cli ${PROJECT_SOURCE_DIR}/src/cli/main.c)
set_target_properties(gridfold_cli PROPERTIES OUTPUT_NAME gridfold)
target_link_libraries(gridfold_cli PRIVATE gridfold_commands)

if(GRIDFOLD_MPI)
    find_package(MPI REQUIRED COMPONENTS C)
    add_executable(gridfold_mpi ${PROJECT_SOURCE_DIR}/src/cli/main_mpi.c)
    set_target_properties(gridfold_mpi PROPERTIES OUTPUT_NAME gridfold-mpi)
    target_link_libraries(gridfold_mpi PRIVATE gridfold_commands MPI::MPI_C)
endif()
