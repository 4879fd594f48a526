// Convolution, pooling, normalisation and attention.
