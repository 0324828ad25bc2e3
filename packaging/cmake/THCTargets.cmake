# Defines THC::THC, THC::static, THC::state_shared, THC::state and THC::aten over a folder of headers and one of
# libraries. The last two bring THC::THC with them, or THC::static where THC_USE_STATIC_LIBS is set.
function(thc_define_targets include_dir library_dir)
  add_library(THC::THC SHARED IMPORTED GLOBAL)
  set_target_properties(THC::THC PROPERTIES IMPORTED_LOCATION "${library_dir}/libTHC.so.0" IMPORTED_SONAME libTHC.so.0)

  add_library(THC::static STATIC IMPORTED GLOBAL)
  set_target_properties(THC::static PROPERTIES
    IMPORTED_LOCATION "${library_dir}/libTHC.a"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m;rt")

  set_target_properties(THC::THC THC::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir};${include_dir}/THC")

  add_library(THC::state_shared SHARED IMPORTED GLOBAL)
  set_target_properties(THC::state_shared PROPERTIES
    IMPORTED_LOCATION "${library_dir}/libTHC_state.so.0" IMPORTED_SONAME libTHC_state.so.0
    INTERFACE_LINK_LIBRARIES THC::THC)

  set(library THC::THC)
  if(THC_USE_STATIC_LIBS)
    set(library THC::static)
  endif()

  add_library(THC::state STATIC IMPORTED GLOBAL)
  set_target_properties(THC::state PROPERTIES
    IMPORTED_LOCATION "${library_dir}/libTHC_state.a"
    INTERFACE_LINK_LIBRARIES ${library})

  add_library(THC::aten INTERFACE IMPORTED GLOBAL)
  set_target_properties(THC::aten PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}/THC-aten"
    INTERFACE_COMPILE_DEFINITIONS "THC_DIALECT_1X;THC_ATEN"
    INTERFACE_LINK_LIBRARIES ${library})
endfunction()
