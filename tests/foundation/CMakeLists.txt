gridfold_test(device DEVICE LABELS tiny)
