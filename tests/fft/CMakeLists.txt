gridfold_test(transform DEVICE)
gridfold_test(replacements DEVICE LABELS tiny)
