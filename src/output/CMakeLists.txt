find_library(XLSXWRITER xlsxwriter REQUIRED)

rankscope_layer(output USES model support PRIVATE Boost::headers ${XLSXWRITER})
