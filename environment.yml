# ovtrim's compiler and libraries from conda-forge; scripts/checks/conda-forge.sh builds with them.
name: ovtrim
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cli11
  - cmake>=4.4
  - fmt
  - gcc>=16
  - gmock
  - gtest
  - gxx>=16
  - libhwy
  - ninja
  - nlohmann_json
  - onednn=*=omp*
  - pugixml
  - python
  - spdlog
