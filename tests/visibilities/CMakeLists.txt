gridfold_test(npz)
gridfold_test(checks)
gridfold_test(files)
