# For FetchContent and add_subdirectory: the targets of find_package(THC), built by cargo in the build folder.
cmake_minimum_required(VERSION 3.18)
project(THC C)

find_program(THC_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" DOC "Rust's cargo")
if(NOT THC_CARGO)
  message(FATAL_ERROR "libTHC is written in Rust, and cargo was not found. Install Rust, or set THC_CARGO.")
endif()

include(packaging/cmake/THCTargets.cmake)
thc_define_targets("${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/lib")

# Always run: cargo knows what is out of date. Without MAKEFLAGS, as make's job server is closed to it here.
add_custom_target(thc_libraries ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS "CARGO=${THC_CARGO}" "CC=${CMAKE_C_COMPILER}" "AR=${CMAKE_AR}"
    "CARGO_TARGET_DIR=${PROJECT_BINARY_DIR}/cargo" "${PROJECT_SOURCE_DIR}/packaging/build.sh" "${PROJECT_BINARY_DIR}"
  BYPRODUCTS lib/libTHC.so.0 lib/libTHC.a lib/libTHC_state.a lib/libTHC_state.so.0
  COMMENT "Building libTHC with cargo"
  USES_TERMINAL VERBATIM)
foreach(target THC::THC THC::static THC::state THC::state_shared)
  add_dependencies(${target} thc_libraries)
endforeach()
