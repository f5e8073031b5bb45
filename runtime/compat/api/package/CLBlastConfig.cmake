# CLBlast's interface to Hone's kernels, as the target `clblast`.
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)

if(NOT TARGET clblast)
  get_filename_component(_clblast_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(clblast SHARED IMPORTED)
  set_target_properties(clblast PROPERTIES
    IMPORTED_LOCATION "${_clblast_prefix}/lib/libclblast.so.1"
    IMPORTED_SONAME libclblast.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_clblast_prefix}/include"
    INTERFACE_LINK_LIBRARIES OpenCL::OpenCL)
  unset(_clblast_prefix)
endif()
