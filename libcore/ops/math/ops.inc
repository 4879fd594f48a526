// Element-wise ops, reductions and linear algebra.
