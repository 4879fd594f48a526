// The ops that do not simply take the type of their inputs, as RULE(op, kind, arguments...). The kinds:
//
//   INDICES  these attributes name the types of indices, which may be i32 or i64
//   CHOSEN   this attribute may name any number type
//   LOGIC    these inputs stay boolean
//   STATE    this input stays in the type of the variable
//
// Comparisons, PriorBox and other ops with a fixed output type need no rule: a Convert follows where one is needed.
RULE(ShapeOf, INDICES, "output_type")
RULE(NonZero, INDICES, "output_type")
RULE(Bucketize, INDICES, "output_type")
RULE(TopK, INDICES, "index_element_type")
RULE(MaxPool, INDICES, "index_element_type")
RULE(AdaptiveMaxPool, INDICES, "index_element_type")
RULE(NonMaxSuppression, INDICES, "output_type")
RULE(NMSRotated, INDICES, "output_type")
RULE(MatrixNms, INDICES, "output_type")
RULE(MulticlassNms, INDICES, "output_type")
RULE(GenerateProposals, INDICES, "roi_num_type")
RULE(CTCGreedyDecoderSeqLen, INDICES, "classes_index_type", "sequence_length_type")
RULE(Multinomial, INDICES, "convert_type")
RULE(Unique, INDICES, "index_element_type", "count_element_type")
RULE(Range, CHOSEN, "output_type")
RULE(Eye, CHOSEN, "output_type")
RULE(RandomUniform, CHOSEN, "output_type")
RULE(Convert, CHOSEN, "destination_type")
RULE(LogicalAnd, LOGIC, 0, 1)
RULE(LogicalOr, LOGIC, 0, 1)
RULE(LogicalXor, LOGIC, 0, 1)
RULE(LogicalNot, LOGIC, 0)
RULE(Xor, LOGIC, 0, 1)
RULE(BitwiseNot, LOGIC, 0)
RULE(ReduceLogicalAnd, LOGIC, 0)
RULE(ReduceLogicalOr, LOGIC, 0)
RULE(Select, LOGIC, 0)
RULE(Reverse, LOGIC, 1)
RULE(ScaledDotProductAttention, LOGIC, 3)
RULE(ReadValue, STATE, 0)
RULE(Assign, STATE, 0)
