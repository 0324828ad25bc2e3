# The C interface, tested against what its documentation promises.
add_library(api_support STATIC random.c reference.c types.c)
target_link_libraries(api_support PUBLIC check)
target_compile_options(api_support PRIVATE -O2)

foreach(source allocators.c debug.c dlpack.c errors.c events.c every_type.c mapping.c ordering.c settings.c storages.c
    streams.c tensors.c throwing.cpp)
  thc_test(${source} LIBRARIES api_support)
endforeach()
thc_test(arrays.c)
thc_test(repeated_call.c LIBRARIES api_support)
thc_test(states.c LIBRARIES api_support THC::state)

foreach(stem conversions strided huge)
  thc_test(${stem}.c NO_WRAPPER LIBRARIES api_support)
  target_compile_options(api_${stem} PRIVATE -O2)
endforeach()

# Two of these at once could run out of memory.
get_property(huge_tests DIRECTORY PROPERTY TESTS)
list(FILTER huge_tests INCLUDE REGEX "^api\\.huge\\.")
set_tests_properties(${huge_tests} PROPERTIES RESOURCE_LOCK gigabytes)

add_library(stand_in_th SHARED stand_in_th.c)
set_target_properties(stand_in_th PROPERTIES OUTPUT_NAME TH SOVERSION 0)

# CMake would reorder targets that depend on each other, so the order is given by path.
function(test_link_order name)
  add_executable(api_${name} with_th.c)
  target_link_libraries(api_${name} PRIVATE -Wl,--no-as-needed ${ARGN} api_support)
  add_dependencies(api_${name} stand_in_th)
  set_target_properties(api_${name} PROPERTIES BUILD_RPATH "${CMAKE_CURRENT_BINARY_DIR}")
  thc_command_test(api.with_th.${name} $<TARGET_FILE:api_${name}> errors_reach_libth)
endfunction()
test_link_order(th_first $<TARGET_FILE:stand_in_th> "${THC_LIBRARY}")
test_link_order(thc_first "${THC_LIBRARY}" $<TARGET_FILE:stand_in_th>)
