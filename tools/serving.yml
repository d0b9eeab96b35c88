# The programs that exported models are tested in. They have an environment of their own, since ONNX Runtime and R's
# arrow can need different versions of the same libraries.
name: histboost-serving
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake
  - duckdb-cli
  - libblas=*=*netlib
  - onnx
  - onnxruntime=*=*cpu*
  - pandas
  - python=3.12
  - sqlite>=3.45
