name: histboost
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-base=4.5
  - gxx_impl_linux-64=14 # nvcc refuses a newer compiler.
  - libblas=*=*netlib
  - make
  - gtest
  - r-rcpp
  - r-rcppeigen
  - r-cli
  - r-matrix
  - r-rlang
  - r-testthat
  - r-bit64
  - r-jsonlite
  - r-arrow
  - r-data.table
  - r-ggplot2
  - r-mirai
  - r-tibble
  - r-lintr
  - r-cyclocomp
