# THC.hpp, the 1.x dialect and THC::aten.

# CUDA's headers would make these programs need its runtime. aten_kernels.cu and the header tests cover them.
add_library(aten_without_cuda INTERFACE)
target_link_libraries(aten_without_cuda INTERFACE THC::aten)
target_compile_definitions(aten_without_cuda INTERFACE THC_NO_CUDA_HEADERS)

add_library(dialect_1x INTERFACE)
target_compile_definitions(dialect_1x INTERFACE THC_DIALECT_1X)

add_library(cpp_classic_unit STATIC classic_unit.cpp classic_shapes.c)
target_link_libraries(cpp_classic_unit PRIVATE THC::THC)

thc_test(streams.cpp)
thc_test(storages.cpp)
thc_test(plain_data.cpp)
thc_test(dialect_from_c.c LIBRARIES dialect_1x)
thc_test(shapes_1x.c LIBRARIES dialect_1x cpp_classic_unit)
thc_test(dialect_allocators.cpp LIBRARIES dialect_1x)
thc_test(dialect_states.cpp LIBRARIES dialect_1x)
thc_test(aten.cpp SOURCES aten_unit.cpp LIBRARIES aten_without_cuda cpp_classic_unit)
thc_test(c10_core.cpp LIBRARIES aten_without_cuda)
thc_test(aten_kernels.cu LIBRARIES THC::aten)
add_subdirectory(cpp_opaque_1x)

set(check_headers sh "${CMAKE_CURRENT_SOURCE_DIR}/headers_alone.sh" "${THC_ROOT}/include")
set(compiler "${CMAKE_CXX_COMPILER}")
thc_command_test(cpp.headers.each_1x_header_stands_alone ${check_headers} 1x ${compiler} -std=c++11)
thc_command_test(cpp.headers.each_aten_header_stands_alone ${check_headers} aten ${compiler} -std=c++11)
thc_command_test(cpp.headers.compile_as_cpp20 ${check_headers} all ${compiler} -std=c++20 -O2)
if(CMAKE_CUDA_COMPILER)
  list(GET CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES 0 cuda_headers)
  thc_command_test(cpp.headers.compile_with_cuda_headers
    ${check_headers} all ${compiler} -std=c++11 -isystem "${cuda_headers}")
else()
  thc_skipped_test(cpp.headers.compile_with_cuda_headers "no nvcc")
endif()
