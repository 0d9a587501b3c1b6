# For scripts/runtimes.sh.
gridfold_preload(record_kernels OpenCL::OpenCL)
gridfold_preload(oclgrind_aids OpenCL::OpenCL)

gridfold_pytest(check DEVICE)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    gridfold_pytest(drivers)
endif()
