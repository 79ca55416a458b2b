add_library(causeway-kokkos MODULE kokkos.c)
causeway_plugin_properties(causeway-kokkos)
target_sources(causeway-runtime PRIVATE old_versions.c)
