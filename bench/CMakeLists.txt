# Each C file is one program that the Python drivers here run. None is a test.
file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source ${programs})
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} ${source})
    target_include_directories(bench_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(bench_${name} PRIVATE gridfold_io_static m)
endforeach()
