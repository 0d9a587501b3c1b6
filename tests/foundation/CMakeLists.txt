gridfold_test(options)
gridfold_test(selection)
gridfold_test(folds)
gridfold_test(device DEVICE LABELS tiny)
