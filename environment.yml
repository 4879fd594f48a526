# ovtrim's compiler and libraries from conda-forge; scripts/checks/conda-forge.sh builds with them.
name: ovtrim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cli11
  - cmake
  - cxx-compiler
  - fmt
  - gmock
  - gtest
  - libhwy
  - ninja
  - nlohmann_json
  - onednn=*=omp*
  - pugixml
  - python
  - spdlog
