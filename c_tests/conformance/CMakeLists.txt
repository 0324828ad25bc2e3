# transcript.c drives the library through the classic binary interface. expected/ is what cutorch 5e9d86c
# answered with seed 1, on an H200 with CUDA 13.0. symbols/ is what it exports within our scope.
add_executable(transcript transcript.c)
target_link_libraries(transcript PRIVATE ${CMAKE_DL_LIBS})

foreach(section streams storage allocators copy tensor)
  foreach(mode caching expandable driver)
    # That section asks about cached segments, which the other modes do not have.
    if(mode STREQUAL caching OR NOT section STREQUAL allocators)
      # A pipe drops the exit status, so a bad one becomes a line that differs.
      thc_command_test(conformance.${section}.${mode}
        sh -c "(\"$0\" \"$1\" $2 1 || echo exit status $?) | diff - \"$3\""
        $<TARGET_FILE:transcript> "${THC_LIBRARY}" ${section} "${CMAKE_CURRENT_SOURCE_DIR}/expected/${section}.txt")
      set_tests_properties(conformance.${section}.${mode} PROPERTIES ENVIRONMENT THC_ALLOCATOR=${mode})
    endif()
  endforeach()
endforeach()
