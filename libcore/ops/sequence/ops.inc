// Recurrent layers, decoders and transforms of signals.
