file(GLOB sources CONFIGURE_DEPENDS *.c *.S)
target_sources(causeway-runtime PRIVATE ${sources})
set_property(GLOBAL APPEND PROPERTY CAUSEWAY_RUNTIME_EXPORTS ompt_start_tool __gmon_start__)
