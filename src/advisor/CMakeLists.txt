rankscope_layer(advisor USES model support cluster)
