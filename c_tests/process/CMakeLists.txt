# The life of a process: loading, starting without a driver, fork and exit.
thc_test(exit.cpp)
# A forked child owns none of the other threads' memory, which a leak checker would call lost.
thc_test(fork.c NO_WRAPPER)
# A wrapper would count against the limits, and in the size of the process.
thc_test(full_disk.c NO_WRAPPER)
thc_test(debug_memory.c NO_WRAPPER)
thc_test(host_memory.c NO_WRAPPER)

# Each stands in for libcuda.so.1, from a folder of its own.
set(drivers "${CMAKE_CURRENT_BINARY_DIR}/drivers")
function(fake_driver name)
  add_library(driver_${name} SHARED fake_driver.c)
  target_compile_definitions(driver_${name} PRIVATE ${ARGN})
  set_target_properties(driver_${name} PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${drivers}/${name}")
endfunction()
fake_driver(stub INIT_RESULT=34)
fake_driver(no_device INIT_RESULT=100)
fake_driver(unknown_error INIT_RESULT=12345)
fake_driver(old INIT_RESULT=0)
fake_driver(no_init)
fake_driver(large INIT_RESULT=0 BALLAST_BYTES=0x10000000)
file(WRITE "${drivers}/empty_file/libcuda.so.1" "")
string(REPEAT "This is not a library.\n" 100 text)
file(WRITE "${drivers}/text_file/libcuda.so.1" "${text}")

thc_test(drivers.c NO_WRAPPER)
target_compile_definitions(process_drivers PRIVATE DRIVERS="${drivers}")
add_dependencies(process_drivers driver_stub driver_no_device driver_unknown_error driver_old driver_no_init
  driver_large)

# Each entry point that the library asks for, and that idle_driver.c lacks, succeeds.
set(entry_points "${THC_ROOT}/src/driver/cuda/entry_points.rs")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${entry_points}")
file(READ "${entry_points}" text)
string(REGEX MATCHALL "cu[A-Z][A-Za-z0-9_]+" functions "${text}")
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE ".+" "__attribute__((weak)) int \\0(void) { return 0$<SEMICOLON> }\n")
list(JOIN functions "" text)
file(GENERATE OUTPUT idle_functions.c CONTENT "${text}")
add_library(driver_idle SHARED idle_driver.c "${CMAKE_CURRENT_BINARY_DIR}/idle_functions.c")
set_target_properties(driver_idle PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${drivers}/idle")
thc_test(limited_driver.c NO_WRAPPER LIBRARIES driver_idle)
foreach(version 12 13)
  add_library(cublas_${version} SHARED versioned_cublas.c)
  target_compile_definitions(cublas_${version} PRIVATE VERSION=${version})
  set_target_properties(cublas_${version} PROPERTIES
    OUTPUT_NAME cublas SUFFIX .so.${version} LIBRARY_OUTPUT_DIRECTORY "${drivers}/idle")
  add_dependencies(process_limited_driver cublas_${version})
endforeach()
# An RPATH, unlike a RUNPATH, comes before a real driver on LD_LIBRARY_PATH.
target_link_options(process_limited_driver PRIVATE -Wl,--disable-new-dtags)

# Not linked with the library, so that its dlclose drops the last reference.
add_executable(process_dlclose dlclose.c)
target_include_directories(process_dlclose PRIVATE "${THC_ROOT}/include")
target_link_libraries(process_dlclose PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
separate_arguments(wrapper UNIX_COMMAND "${THC_TEST_WRAPPER}")
thc_command_test(process.dlclose ${wrapper} $<TARGET_FILE:process_dlclose> "${THC_LIBRARY}")

# A plug-in that has linked the library statically lacks its nodelete flag.
if(EXISTS "${THC_LIBRARY_DIR}/libTHC.a")
  file(GENERATE OUTPUT empty.c CONTENT "typedef int nothing;\n")
  add_library(static_plug_in MODULE "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
  target_link_libraries(static_plug_in PRIVATE -Wl,--undefined=THC_version THC::static)
  thc_command_test(process.dlclose.static $<TARGET_FILE:process_dlclose> $<TARGET_FILE:static_plug_in>)
else()
  thc_skipped_test(process.dlclose.static "no libTHC.a beside the library")
endif()
