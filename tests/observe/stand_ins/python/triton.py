raise RuntimeError("Cannot find ptxas")
