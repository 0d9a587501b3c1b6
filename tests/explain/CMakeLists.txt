gridfold_test(inference)
