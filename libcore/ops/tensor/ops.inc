// Ops that make, move or select elements.
OP(ShapeOf, ANY, 1, 3)
