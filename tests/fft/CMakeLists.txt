gridfold_test(transform DEVICE)
