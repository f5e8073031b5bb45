// This form has no kernel of its own: its plan calls xgemv.
