gridfold_test(npz)
gridfold_test(checks)
gridfold_test(files)
gridfold_test(products DEVICE)
