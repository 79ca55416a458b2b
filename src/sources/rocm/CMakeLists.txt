causeway_gpu_plugin(rocm)

add_library(causeway-rocm-loader MODULE loader/loader.c)
target_link_libraries(causeway-rocm-loader PRIVATE causeway-device)
causeway_plugin_properties(causeway-rocm-loader)
