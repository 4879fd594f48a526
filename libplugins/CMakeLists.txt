add_subdirectory(cpu)
add_subdirectory(onednn)
add_subdirectory(vpu)
