# For scripts/runtimes.sh.
gridfold_preload(record_kernels OpenCL::OpenCL)
gridfold_preload(whole_writes OpenCL::OpenCL)

gridfold_pytest(check DEVICE)
