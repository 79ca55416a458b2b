file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(causeway-device SHARED ${sources})
causeway_plugin_properties(causeway-device)
