# thc-run and the state functions behind it, with small stand-ins for a program's own THC and for CUDA's libraries.
set(tree "${CMAKE_CURRENT_BINARY_DIR}/tree")

function(stand_in target source name version folder)
  add_library(${target} SHARED ${source})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY "${folder}" SKIP_BUILD_RPATH ON)
endfunction()

# As Torch7 installs itself, as a build whose calls to itself are bound, and as one with other structs.
stand_in(original_needs tiny_math.c tiny_math 0 "${tree}/lib")
stand_in(original tiny_thc.c THC 0 "${tree}/lib")
target_link_libraries(original PRIVATE original_needs)
stand_in(bound_original tiny_thc.c THC 0 "${tree}/bound")
target_link_libraries(bound_original PRIVATE original_needs -Wl,-Bsymbolic-functions)
stand_in(older_original tiny_thc.c THC 0 "${tree}/older")
target_link_libraries(older_original PRIVATE original_needs)
target_compile_definitions(older_original PRIVATE WITH_OLDER_STRUCTS)

add_executable(torch7_program program.c)
set_target_properties(torch7_program PROPERTIES OUTPUT_NAME program RUNTIME_OUTPUT_DIRECTORY "${tree}/elsewhere/bin")
target_link_libraries(torch7_program PRIVATE original ${CMAKE_DL_LIBS} -Wl,--disable-new-dtags)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(thc_run "${THC_LIBRARY_DIR}/../bin/thc-run")
if(EXISTS "${thc_run}")
  thc_command_test(torch7.thc_run "${CMAKE_COMMAND}" -E env "THC_RUN=${thc_run}" "TREE=${tree}"
    "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/test_thc_run.py" --verbose)
else()
  thc_skipped_test(torch7.thc_run "no thc-run beside the library")
endif()

# Under names of old versions, which only a search of what is loaded can find.
foreach(name cublas cusparse)
  stand_in(fake_${name} fake_cuda_library.c ${name} 8.0 "${tree}/cuda")
endforeach()
stand_in(fake_cudart fake_runtime.c cudart 8.0 "${tree}/cuda")
foreach(stem handles old_runtime)
  thc_test(${stem}.c)
  target_compile_definitions(torch7_${stem} PRIVATE FAKE_CUDA="${tree}/cuda" THC_NO_CUDA_HEADERS)
  add_dependencies(torch7_${stem} fake_cublas fake_cusparse fake_cudart)
endforeach()
