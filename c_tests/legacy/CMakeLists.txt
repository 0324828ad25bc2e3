# What code written for Torch7 and PyTorch 0.3 needs of the headers and the library.
thc_test(extension.c SOURCES host_half.c LIBRARIES THC::state)
thc_test(kernels.cu LIBRARIES THC::state)
thc_test(device_tensor.cu NO_WRAPPER)
thc_test(blas.c)
thc_test(pytorch_040.c)
thc_test(written_heads.c)
thc_test(generic_code.c)
target_include_directories(legacy_generic_code PRIVATE .)

add_library(built_extension MODULE built_extension.c)
target_include_directories(built_extension PRIVATE "${THC_ROOT}/include")
thc_test(shared_state.c)
target_compile_definitions(legacy_shared_state PRIVATE
  EXTENSION="$<TARGET_FILE:built_extension>" SHARED_STATE="$<TARGET_FILE:THC::state_shared>")
add_dependencies(legacy_shared_state built_extension)

# Plain char is unsigned on aarch64.
foreach(sign signed unsigned)
  configure_file(chars.cpp ${sign}_chars.cpp COPYONLY)
  thc_test(${CMAKE_CURRENT_BINARY_DIR}/${sign}_chars.cpp)
  target_include_directories(legacy_${sign}_chars PRIVATE .)
  target_compile_options(legacy_${sign}_chars PRIVATE -f${sign}-char)
endforeach()
thc_test(int8_chars.cpp)

add_library(tiny_th SHARED tiny/th.c)
set_target_properties(tiny_th PROPERTIES OUTPUT_NAME TH SOVERSION 0)
target_include_directories(tiny_th INTERFACE tiny tiny/TH)

thc_test(host_views.c)
thc_test(host_loops.c)
target_include_directories(legacy_host_loops PRIVATE .)

thc_test(ignoring_th.c)
target_compile_options(legacy_ignoring_th PRIVATE
  "-idirafter${CMAKE_CURRENT_SOURCE_DIR}/tiny" "-idirafter${CMAKE_CURRENT_SOURCE_DIR}/tiny/TH")

# The order of the libraries is also that of their header folders. Each order is a copy of the one source.
foreach(source th_first.c th_last.c th_last_cpp.cpp)
  configure_file(beside_th.c ${source} COPYONLY)
endforeach()
thc_test(${CMAKE_CURRENT_BINARY_DIR}/th_first.c LIBRARIES tiny_th THC::THC)
target_compile_definitions(legacy_th_first PRIVATE TH_COMES_FIRST)
foreach(source th_last.c th_last_cpp.cpp)
  get_filename_component(stem ${source} NAME_WE)
  thc_test(${CMAKE_CURRENT_BINARY_DIR}/${source})
  # Named by path, because CMake would move an imported library behind it.
  target_link_libraries(legacy_${stem} PRIVATE ${THC_LIBRARY} tiny_th)
endforeach()
