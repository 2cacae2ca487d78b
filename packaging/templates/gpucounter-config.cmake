# find_package(gpucounter) defines the target gpucounter::gpucounter.
if(NOT TARGET gpucounter::gpucounter)
  get_filename_component(_gpucounter_here "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_gpucounter_lib "${_gpucounter_here}/../.." ABSOLUTE)
  get_filename_component(_gpucounter_include "${_gpucounter_lib}/@LIB_TO_INCLUDE@" ABSOLUTE)
  add_library(gpucounter::gpucounter SHARED IMPORTED)
  set_target_properties(gpucounter::gpucounter PROPERTIES
    IMPORTED_LOCATION "${_gpucounter_lib}/libgpucounter.so.@VERSION@"
    IMPORTED_SONAME libgpucounter.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_gpucounter_include}")
  unset(_gpucounter_here)
  unset(_gpucounter_lib)
  unset(_gpucounter_include)
endif()
