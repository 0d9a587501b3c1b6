library(testthat)
library(gridfold)

if (gridfold_available()) test_check("gridfold")
