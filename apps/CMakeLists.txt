ovtrim_add_parts(library FOR_SIZE)
