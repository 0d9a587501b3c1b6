# The libraries that gridfold links. Installed too, since a program that links gridfold statically needs them.

# Each sets <variable> to the targets to link.
macro(gridfold_find_compute_dependencies variable)
    find_package(OpenCL REQUIRED)
    find_package(Threads REQUIRED)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(GRIDFOLD_ALGEBRA REQUIRED IMPORTED_TARGET clblast lapacke)
    set(${variable} PkgConfig::GRIDFOLD_ALGEBRA OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS} m)
endmacro()

macro(gridfold_find_file_dependencies variable)
    find_package(Iconv REQUIRED)
    pkg_check_modules(GRIDFOLD_FORMATS REQUIRED IMPORTED_TARGET cfitsio libzip jansson zlib)
    find_path(GRIDFOLD_CSV_INCLUDE_DIR csv.h REQUIRED)
    find_library(GRIDFOLD_CSV_LIBRARY csv REQUIRED)
    if(NOT TARGET gridfold::libcsv)
        add_library(gridfold::libcsv UNKNOWN IMPORTED)
        set_target_properties(gridfold::libcsv PROPERTIES IMPORTED_LOCATION ${GRIDFOLD_CSV_LIBRARY}
                              INTERFACE_INCLUDE_DIRECTORIES ${GRIDFOLD_CSV_INCLUDE_DIR})
    endif()
    set(${variable} PkgConfig::GRIDFOLD_FORMATS gridfold::libcsv Iconv::Iconv Threads::Threads m)
endmacro()

macro(gridfold_find_workflow_dependencies variable draws)
    pkg_check_modules(GRIDFOLD_JSON REQUIRED IMPORTED_TARGET jansson)
    set(${variable} PkgConfig::GRIDFOLD_JSON Threads::Threads m)
    if(${draws})
        pkg_check_modules(GRIDFOLD_CAIRO REQUIRED IMPORTED_TARGET cairo libpng)
        list(APPEND ${variable} PkgConfig::GRIDFOLD_CAIRO)
    endif()
endmacro()
