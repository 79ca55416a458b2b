target_sources(causeway-runtime PRIVATE coverage.c)
