// Resampling and detection.
OP(DetectionOutput, REAL, 1, 8)
OP(Interpolate, NUMERIC, 1, 4, 11)
OP(NMSRotated, REAL, 13)
OP(NonMaxSuppression, REAL, 1, 3, 4, 5, 9)
OP(PriorBox, REAL, 1, 8)
OP(PriorBoxClustered, REAL, 1)
