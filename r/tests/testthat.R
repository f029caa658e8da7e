library(testthat)
library(pirp)

test_check("pirp")
