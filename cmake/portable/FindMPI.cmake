# CMake's own module links a program, which takes all of Open MPI's dependencies. A module does not.
set(folder ${RANKSCOPE_TOOLCHAIN}/mpi/usr/lib/${RANKSCOPE_ARCH}-linux-gnu/openmpi)
add_library(MPI::MPI_CXX SHARED IMPORTED)
set_target_properties(MPI::MPI_CXX PROPERTIES IMPORTED_LOCATION ${folder}/lib/libmpi.so
                      INTERFACE_INCLUDE_DIRECTORIES ${folder}/include
                      INTERFACE_COMPILE_DEFINITIONS OMPI_SKIP_MPICXX)
