local quantised_product = include "common/quantised.lua"

-- In the order of the constants of hone_block_format.
return quantised_product { "q4_0", "q8_0", "q4_k", "q6_k", "mxfp4", routine = "qgemm", c_type = "hone_block_format" }
