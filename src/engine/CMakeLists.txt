rankscope_layer(engine USES model support input PRIVATE Boost::mpi MPI::MPI_CXX ${CMAKE_DL_LIBS})
