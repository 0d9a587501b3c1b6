gridfold_test(grids SOURCES chance.c)
gridfold_test(transforms DEVICE SOURCES chance.c)
gridfold_test(round_trips SOURCES chance.c)
