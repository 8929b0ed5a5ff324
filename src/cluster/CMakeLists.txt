rankscope_layer(cluster USES model support)
