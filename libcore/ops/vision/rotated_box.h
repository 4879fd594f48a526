#pragma once

namespace ovtrim {

// Each box is its centre's x and y, its width and height, and an angle in radians.
float rotated_intersection_over_union(const float* a, const float* b, bool clockwise);

}  // namespace ovtrim
