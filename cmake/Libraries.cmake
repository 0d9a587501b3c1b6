# The three libraries, each shared and static from one set of objects.

# gridfold_sources(<variable> <folder under src>...)
function(gridfold_sources variable)
    list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.c" OUTPUT_VARIABLE patterns)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Makes <name>_objects, <name> and <name>_static.
function(gridfold_library name)
    cmake_parse_arguments(PARSE_ARGV 1 library "" "" "SOURCES;LINK")
    add_library(${name}_objects OBJECT ${library_SOURCES})
    target_include_directories(${name}_objects PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${name}_objects PRIVATE ${library_LINK})
    target_compile_definitions(${name}_objects PRIVATE $<$<PLATFORM_ID:Windows>:GFOLD_BUILDING_SHARED>)

    add_library(${name} SHARED $<TARGET_OBJECTS:${name}_objects>)
    set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
    add_library(${name}_static STATIC $<TARGET_OBJECTS:${name}_objects>)
    set_target_properties(${name}_static PROPERTIES OUTPUT_NAME ${name})
    foreach(target ${name} ${name}_static)
        target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
        target_link_libraries(${target} PRIVATE ${library_LINK})
        add_library(gridfold::${target} ALIAS ${target})
    endforeach()
endfunction()

include(${PROJECT_SOURCE_DIR}/cmake/Dependencies.cmake)
gridfold_find_compute_dependencies(compute_dependencies)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkfft vkFFT REQUIRED)

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl/*.cl ${PROJECT_SOURCE_DIR}/cl/*.h)
set(embedded_kernels ${PROJECT_BINARY_DIR}/generated/kernel_sources.c)
add_custom_command(
    OUTPUT ${embedded_kernels}
    COMMAND ${CMAKE_COMMAND} -DKERNEL_DIR=${PROJECT_SOURCE_DIR}/cl -DRANDOM123_DIR=${RANDOM123_INCLUDE_DIR}
            -DOUTPUT=${embedded_kernels} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake
    DEPENDS ${kernel_files} ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake
    COMMENT "Embedding the OpenCL sources" VERBATIM)

gridfold_sources(compute_sources core device compute folds imaging sdm tune)
gridfold_library(gridfold SOURCES ${compute_sources} ${embedded_kernels} LINK ${compute_dependencies})
# For "cl/...", the headers that are shared with the kernels.
target_include_directories(gridfold_objects PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(gridfold_objects SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR} ${VKFFT_INCLUDE_DIR})
# VkFFT is tens of thousands of lines that only write kernels: optimising them would take most of the build.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/compute/fft_vkfft.c PROPERTIES
                            COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU,Clang,AppleClang>:-Og>)

if(GRIDFOLD_IO)
    gridfold_find_file_dependencies(file_dependencies ${GRIDFOLD_MEASUREMENT_SETS})
    gridfold_sources(io_sources io)
    set(ms ${PROJECT_SOURCE_DIR}/src/io/visibilities/ms)
    if(GRIDFOLD_MEASUREMENT_SETS)
        list(TRANSFORM io_sources REPLACE "/ms/absent\\.c$" "/ms/casa_table.cpp")
    else()
        list(FILTER io_sources EXCLUDE REGEX "/visibilities/ms/[^/]*$")
        list(APPEND io_sources ${ms}/absent.c)
    endif()
    gridfold_library(gridfold_io SOURCES ${io_sources} LINK ${file_dependencies})
    target_link_libraries(gridfold_io PUBLIC gridfold)
    # C++'s templates are exported whatever the default visibility is.
    file(CONFIGURE OUTPUT exports.map CONTENT "{ global: gfold_*; local: *; };\n")
    target_link_options(gridfold_io PRIVATE
                        $<$<PLATFORM_ID:Linux>:LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map>)
    target_link_libraries(gridfold_io_static PUBLIC gridfold_static)

    gridfold_find_workflow_dependencies(workflow_dependencies ${GRIDFOLD_PLOTS})
    gridfold_sources(workflow_sources workflow)
    gridfold_sources(plot_sources plot)
    if(GRIDFOLD_PLOTS)
        list(FILTER plot_sources EXCLUDE REGEX "/absent\\.c$")
    else()
        list(FILTER plot_sources INCLUDE REGEX "/absent\\.c$")
    endif()
    gridfold_library(gridfold_workflow SOURCES ${workflow_sources} ${plot_sources} LINK ${workflow_dependencies})
    target_link_libraries(gridfold_workflow PUBLIC gridfold_io)
    target_link_libraries(gridfold_workflow_static PUBLIC gridfold_io_static)
endif()
