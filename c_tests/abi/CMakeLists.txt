# What programs that are already built rely on: layouts, symbols, and headers that keep compiling.
thc_test(layout.c)

foreach(check exports classic names soname)
  thc_command_test(abi.symbols.${check} sh "${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh" ${check} "${THC_LIBRARY}")
endforeach()

foreach(mode plain opaque cuda_before cuda_after)
  if(mode MATCHES cuda AND NOT CMAKE_CUDA_COMPILER)
    thc_skipped_test(abi.headers.${mode} "no nvcc")
  else()
    thc_command_test(abi.headers.${mode} sh "${CMAKE_CURRENT_SOURCE_DIR}/headers.sh" ${mode} "${THC_ROOT}/include"
      "${CMAKE_C_COMPILER}" "${CMAKE_CXX_COMPILER}" ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  endif()
endforeach()

# The table cannot be written unless the headers declare every exported function.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB_RECURSE headers "${THC_ROOT}/include/THC/*.h")
add_custom_command(OUTPUT sweep_table.c
  COMMAND "${CMAKE_C_COMPILER}" -E -P -DTHC_NO_CUDA_HEADERS -DTHC_NO_TH_HEADERS "${THC_ROOT}/include/THC/THC.h"
    -o prototypes.i
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/sweep_table.py" "${CMAKE_CURRENT_SOURCE_DIR}/exports.txt"
    prototypes.i sweep_table.c
  DEPENDS sweep_table.py exports.txt ${headers}
  VERBATIM)
add_library(sweep STATIC sweep_calls.c "${CMAKE_CURRENT_BINARY_DIR}/sweep_table.c")
target_include_directories(sweep PRIVATE .)
target_link_libraries(sweep PRIVATE check)
thc_test(sweep.c LIBRARIES sweep)
# A forked child owns none of the other threads' memory, which a leak checker would call lost.
thc_test(sweep_in_child.c NO_WRAPPER LIBRARIES sweep)
