rankscope_layer(output USES model support)
