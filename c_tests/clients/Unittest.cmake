include_guard()
find_program(THC_PYTHON python3 REQUIRED DOC "The Python that runs tests")

# Makes a test of each class in a unittest file. Further arguments are settings for its environment.
function(thc_unittest prefix file)
  get_filename_component(file "${file}" ABSOLUTE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(STRINGS "${file}" lines REGEX "^class .*TestCase\\):")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "class ([A-Za-z0-9]+).*" "\\1" class "${line}")
    thc_command_test(${prefix}.${class}
      "${THC_PYTHON}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run_class.py" "${file}" ${class} ${THC_TEST_TIMEOUT})
    set_tests_properties(${prefix}.${class} PROPERTIES ENVIRONMENT
      "THC_LIBRARY=${THC_LIBRARY};CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER};CMAKE=${CMAKE_COMMAND};${ARGN}")
  endforeach()
endfunction()
