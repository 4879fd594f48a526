// Recurrent layers, decoders and transforms of signals.
OP(GRUCell, REAL, 3)
OP(GRUSequence, REAL, 5)
OP(LSTMCell, REAL, 1, 4)
OP(LSTMSequence, REAL, 1, 5)
OP(RNNCell, REAL, 1)
OP(RNNSequence, REAL, 5)
