# Programs that use the library from outside: the examples, and builds against the installed tree.
include(Unittest.cmake)

add_library(padding MODULE "${THC_ROOT}/examples/python/padding.c")
target_link_libraries(padding PRIVATE THC::state)
add_library(paging_driver MODULE python/paging_driver.c)
foreach(file streams dlpack frameworks copy memory install pages)
  thc_unittest(clients.python python/test_${file}.py "PADDING_EXTENSION=$<TARGET_FILE:padding>"
    "PAGING_DRIVER=$<TARGET_FILE:paging_driver>"
    "PYTHONPATH=${THC_LIBRARY_DIR}/../python-module" "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
endforeach()

find_program(THC_GO go)
if(THC_GO)
  thc_command_test(clients.go "${CMAKE_COMMAND}" -E chdir "${THC_ROOT}/examples/go"
    "${CMAKE_COMMAND}" -E env CGO_ENABLED=1 "GOCACHE=${CMAKE_CURRENT_BINARY_DIR}/go"
    "CGO_CFLAGS=-O1 -Wall -Werror '-I${THC_ROOT}/include'"
    "CGO_LDFLAGS='-L${CMAKE_CURRENT_BINARY_DIR}' '-Wl,-rpath,${THC_LIBRARY_DIR}'" "${THC_GO}" test -count=1 -v)
  file(CREATE_LINK "${THC_LIBRARY}" "${CMAKE_CURRENT_BINARY_DIR}/libTHC.so" SYMBOLIC)
else()
  thc_skipped_test(clients.go "no Go")
endif()

list(APPEND CMAKE_MODULE_PATH "${THC_ROOT}/examples/nccl")
find_package(NCCL)
if(NCCL_FOUND)
  add_subdirectory("${THC_ROOT}/examples/nccl" nccl)
  # It has kernels, so with no driver it only starts, and says that it is skipped, if the host backend is named.
  thc_command_test(clients.nccl sh -c "command -v nvidia-smi || export THC_BACKEND=host && \"$0\""
    $<TARGET_FILE:all_reduce>)
else()
  thc_skipped_test(clients.nccl "no NCCL, or no CUDA headers")
endif()

thc_unittest(clients.install "${THC_ROOT}/packaging/tests/test_installed.py")
