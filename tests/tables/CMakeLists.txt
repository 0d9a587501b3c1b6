gridfold_test(writer)
gridfold_test(reader)
gridfold_test(designs)
