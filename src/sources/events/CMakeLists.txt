target_sources(causeway-runtime PRIVATE events.c)
