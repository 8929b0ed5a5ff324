rankscope_layer(run USES model support input engine output cluster report advisor diagnosis)
