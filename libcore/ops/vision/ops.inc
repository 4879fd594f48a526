// Resampling and detection.
