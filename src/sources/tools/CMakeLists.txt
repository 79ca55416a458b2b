causeway_gpu_plugin(tools)
target_link_options(causeway-tools PRIVATE LINKER:-z,defs)
