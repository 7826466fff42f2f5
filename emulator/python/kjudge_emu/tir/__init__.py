"""Runs a TileLang kernel's IR (TIR), as it is before lowering, in NumPy. The threads of many blocks
take each statement together."""
