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
  # DESCRIPTION's Imports and LinkingTo
  - r-cli
  - r-jsonlite
  - r-matrix
  - r-rcpp=1.1 # It writes the Rcpp exports, which CI compares with the committed ones.
  - r-rcppeigen
  - r-rlang
  # DESCRIPTION's Suggests. CI fails if one is missing.
  - r-arrow
  - r-bit64
  - r-data.table
  - r-dials
  - r-dplyr
  - r-generics
  - r-ggplot2
  - r-hardhat
  - r-haven
  - r-hms
  - r-knitr
  - r-lightgbm
  - r-lubridate
  - r-mass
  - r-mirai
  - r-mlr3
  - r-mlr3tuningspaces
  - r-paradox
  - r-parsnip
  - r-r6
  - r-rmarkdown
  - r-rsample
  - r-sparsevctrs
  - r-survival
  - r-testthat
  - r-tibble
  - r-tune
  - r-units
  - r-vctrs
  - r-workflows
  - r-xgboost=*=cpu*
  # For tools/
  - air
  - ccache
  - pandoc
  - r-codetools
  - r-cyclocomp
  - r-lintr
  - r-roxygen2=8.1.0 # The same as DESCRIPTION's Config/roxygen2/version.
