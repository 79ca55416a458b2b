# Built by `make test` alone, so a user's build does not need cmocka.
file(GLOB sources CONFIGURE_DEPENDS test_*.c)
add_custom_target(unit-tests)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE cw_export cw_import cw_recorder cmocka)
  add_dependencies(unit-tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# The lock-free code is built again, under ThreadSanitizer. In the second build its releases are
# weakened, which shows that the check would see a fault.
set(lock_free format/arena.c runtime/stream.c recorder/drain.c recorder/audit.c)
list(TRANSFORM lock_free PREPEND ${PROJECT_SOURCE_DIR}/src/)
foreach(name arena_races arena_races_weakened)
  add_executable(${name} arena_races.c ${lock_free})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${name} PRIVATE -fsanitize=thread -O1)
  target_link_options(${name} PRIVATE -fsanitize=thread
    LINKER:--wrap=cw_take_definition,--wrap=cw_take_event)
  target_link_libraries(${name} PRIVATE cw_recorder cmocka)
  add_dependencies(unit-tests ${name})
endforeach()
add_test(NAME arena_races COMMAND arena_races)
# Not every schedule shows the race.
add_test(NAME arena_races_weakened
  COMMAND sh -c "for try in `seq 30`; do ./arena_races_weakened || break; done")
# Older sanitizers cannot start where addresses are very random.
set_tests_properties(arena_races arena_races_weakened PROPERTIES
  SKIP_REGULAR_EXPRESSION "unexpected memory mapping")
target_compile_options(arena_races_weakened PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/weakened.h)
set_tests_properties(arena_races_weakened PROPERTIES PASS_REGULAR_EXPRESSION "data race")
