# A module of its own, which src/output loads only for that export.
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(rankscope_hdf5 MODULE ${sources})
rankscope_use_all_layers(rankscope_hdf5)
target_link_libraries(rankscope_hdf5 PRIVATE HDF5::HDF5)
set_target_properties(rankscope_hdf5 PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(rankscope rankscope_hdf5)
