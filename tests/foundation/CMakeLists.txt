gridfold_test(options)
gridfold_test(selection)
gridfold_test(folds)
gridfold_test(device DEVICE LABELS tiny)
gridfold_test(optimizers DEVICE LABELS tiny)
gridfold_test(overlap LINK Threads::Threads)
# PoCL 3.1's default driver hides the fault behind a leak, and this one does not.
set_property(TEST foundation.overlap APPEND PROPERTY ENVIRONMENT POCL_DEVICES=basic)
