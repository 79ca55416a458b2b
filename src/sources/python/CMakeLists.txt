file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(causeway-runtime PRIVATE ${sources})
