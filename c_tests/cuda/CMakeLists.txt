# Programs that use the CUDA runtime beside the library. Each skips without a GPU.

# The nvcc of CUDA 13 takes nothing older.
set(CMAKE_CUDA_STANDARD 17)

foreach(source capture_events.cu contexts.cu exit.cu ipc.cu plain_state.cu runtime.cu)
  thc_test(${source} NO_WRAPPER)
endforeach()
foreach(source busy_streams.cu capture_calls.cu capture_memory.cu capture_nodes.cu capture_reuse.cu capture_threads.cu
    fault.cu foreign_streams.cu reset.cu)
  thc_test(${source} BOTH_MODES NO_WRAPPER)
endforeach()

if(NOT CMAKE_CUDA_COMPILER)
  thc_skipped_test(cuda.device_headers "no nvcc")
  thc_skipped_test(cuda.graph_example "no nvcc")
  thc_skipped_test(cuda.sanitizer "no nvcc")
  return()
endif()

add_executable(cuda_device_headers device_headers.cu)
target_include_directories(cuda_device_headers PRIVATE "${THC_ROOT}/include")
thc_command_test(cuda.device_headers $<TARGET_FILE:cuda_device_headers>)

add_executable(cuda_graph_example "${THC_ROOT}/examples/graph/step.cu")
target_link_libraries(cuda_graph_example PRIVATE THC::THC)
# The first program alone can say that there is no GPU.
thc_command_test(cuda.graph_example sh -c "\"$0\" own_kernels_and_ours_share_a_stream && \"$1\""
  $<TARGET_FILE:cuda_runtime> $<TARGET_FILE:cuda_graph_example>)

get_filename_component(toolkit_programs "${CMAKE_CUDA_COMPILER}" DIRECTORY)
find_program(COMPUTE_SANITIZER compute-sanitizer HINTS "${toolkit_programs}")
# In driver mode every block has its exact size, so the first byte out of bounds is seen.
foreach(mode caching driver)
  if(COMPUTE_SANITIZER)
    # The plain run comes first, because it alone can say that there is no GPU.
    thc_command_test(cuda.sanitizer.${mode} sh -c "\"$1\" $2 && \"$0\" --error-exitcode 1 \"$1\" $2"
      "${COMPUTE_SANITIZER}" $<TARGET_FILE:cuda_runtime> own_kernels_and_ours_share_a_stream)
    set_tests_properties(cuda.sanitizer.${mode} PROPERTIES ENVIRONMENT THC_ALLOCATOR=${mode})
  else()
    thc_skipped_test(cuda.sanitizer.${mode} "no compute-sanitizer")
  endif()
endforeach()
